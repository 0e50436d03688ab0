#include "pg/sql/count/tally.h"

#include <vector>

#include "pg/backend/boundary.h"
#include "pg/backend/lists.h"

namespace ufl::pg {

Tally::Tally(const SampledQuery& query, const Shape& shape)
    : query_(query), sample_(query.pages()) {
  if (shape.keys == NIL) return;
  groups_ = Call([&] { return New(GroupNumbers(shape.keys, shape.rows->targetList)); });
}

count::Bounds Tally::GrowTo(uint64_t size) {
  const std::vector<uint64_t> pages = sample_.Grow(size);
  if (groups_ != nullptr) {
    SeeGroups(pages);
    return sightings_.Groups(sample_, query_.most_rows_per_page());
  }
  query_.CountRows(pages, [&](uint64_t page, double rows) { sample_.Add(page, rows); });
  return sample_.Total(query_.most_rows_per_page());
}

void Tally::SeeGroups(std::span<const uint64_t> pages) {
  constexpr size_t kGroupsPerCheck = 1024;
  query_.ReadRows(pages, [&](uint64_t page, const TupleTableSlot* row) {
    const size_t group = Call([&] { return groups_->Add(row); });
    sightings_.See(group, page);
    if ((group + 1) % kGroupsPerCheck == 0) const MemoryCharge probe(groups_->bytes());
  });
  if (sample_.is_whole()) return;
  const std::vector<uint64_t> followers = sightings_.PickFollowers(pages, sample_.pages());
  query_.ReadRows(followers, [&](uint64_t page, const TupleTableSlot* row) {
    if (const auto group = Call([&] { return groups_->Find(row); })) {
      sightings_.SeeOnFollower(*group, page);
    }
  });
}

}  // namespace ufl::pg

#pragma once

#include <cstdint>
#include <optional>

#include "core/count/sightings.h"
#include "pg/query/count/group_numbers.h"
#include "pg/sql/count/sampled_query.h"

namespace ufl::pg {

// The rows or the groups of a query, on a growing sample of pages. It lives in the current memory
// context, and everything here throws.
class Tally {
 public:
  Tally(const SampledQuery& query, const Shape& shape);

  [[nodiscard]] const count::PageSample& sample() const { return sample_; }
  // Reads pages until the sample has so many. Returns the count that they now give for the table.
  count::Bounds GrowTo(uint64_t size);

 private:
  void SeeGroups(std::span<const uint64_t> pages);

  const SampledQuery& query_;
  count::PageSample sample_;
  GroupNumbers* groups_ = nullptr;
  count::Sightings sightings_;
};

}  // namespace ufl::pg

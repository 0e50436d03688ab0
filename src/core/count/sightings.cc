#include "core/count/sightings.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace ufl::count {
namespace {

constexpr size_t kPagesPerFollower = 4;
// Fewer groups seen three times tell nothing of how the sizes differ.
constexpr double kLeastThrice = 10;

// The groups that were missed. `crowding` is 2 * twice / once, and `chance` that of seeing a group
// that has a single run of pages.
double Missed(double once, double crowding, double chance) {
  return chance < 1 ? once / (crowding + chance / (1 - chance)) : 0;
}

}  // namespace

void Sightings::See(size_t group, uint64_t page) {
  groups_.GrowTo(group + 1);
  Group& seen = groups_[group];
  if (seen.page_count == kMostPages ||
      std::ranges::count(std::span(seen.pages).first(seen.page_count), page) > 0) {
    return;
  }
  if (seen.page_count < seen.pages.size()) seen.pages[seen.page_count] = page;
  ++seen.page_count;
}

std::vector<uint64_t> Sightings::PickFollowers(std::span<const uint64_t> pages, uint64_t end) {
  std::vector<uint64_t> followers;
  for (size_t i = 0; i < pages.size() && pages[i] + 1 < end; i += kPagesPerFollower) {
    followed_.push_back(pages[i]);
    followers.push_back(pages[i] + 1);
  }
  std::ranges::sort(followed_);
  return followers;
}

void Sightings::SeeOnFollower(size_t group, uint64_t page) {
  groups_[group].runs_on |= groups_[group].pages[0] + 1 == page;
}

Bounds Sightings::EndingShare() const {
  double followed = 0;
  double ending = 0;
  for (const Group& group : groups_) {
    if (group.page_count != 1 || !std::ranges::binary_search(followed_, group.pages[0])) continue;
    followed += 1;
    ending += group.runs_on ? 0 : 1;
  }
  if (followed == 0) return {1, 0, 1};
  const double low = ScoreBounds(ending, std::max(followed - ending, 1.0) / followed).low;
  return {(ending + 1) / (followed + 1), low / followed, 1};
}

Bounds Sightings::Groups(const PageSample& sample, double most) const {
  const auto seen = static_cast<double>(groups_.size());
  if (sample.is_whole()) return {seen, seen, seen};
  std::array<double, kMostPages + 1> seen_on{};
  std::array<PageSample, 2> on_pages = {sample, sample};
  for (const Group& group : groups_) {
    seen_on[group.page_count] += 1;
    for (size_t i = 0; group.page_count <= on_pages.size() && i < group.page_count; ++i) {
      on_pages[group.page_count - 1].Add(group.pages[i], 1);
    }
  }
  const double once = seen_on[1];
  const Bounds alone = on_pages[0].Total(most);
  const double high = seen - once + alone.high;
  if (once == 0) return {seen, seen, high};

  const double share = once / alone.estimate;
  const Bounds ending = EndingShare();
  double crowding = 2 * seen_on[2] / once;
  if (seen_on[2] > 0 && seen_on[3] >= kLeastThrice) {
    crowding *= std::min(crowding / (3 * seen_on[3] / seen_on[2]), 1.0);
  }
  const double missed = Missed(once, crowding, share / ending.estimate);

  // Each group that was seen twice sways two pages alike.
  const Bounds paired = on_pages[1].Total(most);
  const double most_paired = std::lerp(paired.estimate, paired.high, std::numbers::sqrt2);
  const double least_missed =
      ending.low > 0 ? Missed(alone.low * share, most_paired / alone.low, share / ending.low) : 0;
  return {seen + missed, seen + std::floor(ScoreBounds(std::min(least_missed, missed), 1).low),
          high};
}

}  // namespace ufl::count

#pragma once

// The number of groups in a table, from the sampled pages on which each was seen.
//
// No sample can bound that number closely for all data: any row that was not read may be a group of
// its own. So the upper bound takes each group that was seen on one page to be on no other page of
// the table. The lower bound is Chao's, which is met when all groups are equally large: many groups
// seen twice mean that few were missed. The estimate lies between, by how far those seen three
// times show the sizes to differ.
//
// A group that runs over neighbouring pages, as an hour does in a log, is seen once and yet is hard
// to miss. So some sampled pages are compared with the next, which tells the length of such runs.

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "core/base/array.h"
#include "core/count/page_sample.h"

namespace ufl::count {

class Sightings {
 public:
  // Groups are numbered densely from 0.
  void See(size_t group, uint64_t page);

  // Picks some of these sampled pages, which ascend, and returns the pages that follow them.
  [[nodiscard]] std::vector<uint64_t> PickFollowers(std::span<const uint64_t> pages, uint64_t end);
  // For a group that was seen before, and a page that PickFollowers returned.
  void SeeOnFollower(size_t group, uint64_t page);

  // `sample` has the pages and no counts. A page holds at most `most` groups.
  [[nodiscard]] Bounds Groups(const PageSample& sample, double most) const;

 private:
  static constexpr size_t kMostPages = 4;

  struct Group {
    std::array<uint64_t, kMostPages - 1> pages;
    uint8_t page_count;  // Up to kMostPages.
    bool runs_on;        // From its first page to the next.
  };

  // Of the groups seen once, the part whose run of pages ends on that page.
  [[nodiscard]] Bounds EndingShare() const;

  Array<Group> groups_;
  Vector<uint64_t> followed_;  // Ascending.
};

}  // namespace ufl::count

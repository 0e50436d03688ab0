#pragma once

// A sample of a table's pages that can grow, and the total of some count on them.
//
// The table is cut into parts of about equal length, and one page is drawn from each. To grow, a
// part is halved, and the half that lacks a page gets one. So no page is read twice, the pages are
// evenly spread at every size, and no period in the data can fall in step with them.
//
// The page is the unit, since its rows resemble each other. The variance comes from the differences
// between neighbouring parts: a filter on time, which differs only at its two ends, has hardly any.

#include <cstdint>
#include <vector>

#include "core/base/memory.h"
#include "core/count/bounds.h"

namespace ufl::count {

class PageSample {
 public:
  explicit PageSample(uint64_t pages) : pages_(pages) {}

  [[nodiscard]] uint64_t pages() const { return pages_; }
  [[nodiscard]] uint64_t size() const { return parts_.size(); }
  [[nodiscard]] bool is_whole() const { return size() == pages_; }

  // To this size, or to the whole table. Returns the new pages in ascending order. The same sizes
  // always give the same pages.
  std::vector<uint64_t> Grow(uint64_t size);
  // Adds to the count of a page of the sample.
  void Add(uint64_t page, double count);

  // Over the whole table, of which a page can count up to `most`. The upper bound leaves room for
  // such pages between those that were read.
  [[nodiscard]] Bounds Total(double most) const;

 private:
  struct Part {
    [[nodiscard]] uint64_t Length() const { return end - begin; }

    uint64_t begin;
    uint64_t end;
    uint64_t page;
    double count = 0;
  };

  static Part Draw(uint64_t begin, uint64_t end);
  void HalveLongest(uint64_t most, std::vector<uint64_t>& drawn);

  uint64_t pages_;
  Vector<Part> parts_;
};

}  // namespace ufl::count

#pragma once

// A TABLESAMPLE method that reads the pages it is given. With it the planner and the executor run
// any query on a sample, with its joins, row security and barriers as they always are.

#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

#include "pg/backend/server.h"

extern "C" {
#include <storage/block.h>
}

namespace ufl::pg {

// Numbers the pages of several tables through.
class PageNumbers {
 public:
  struct Range {
    uint64_t begin = 0;
    uint64_t end = 0;

    // Those of some ascending pages that lie in it.
    [[nodiscard]] std::span<const uint64_t> Within(std::span<const uint64_t> pages) const;
  };

  // Does nothing if the table is there already.
  void Add(Oid table, BlockNumber pages);

  [[nodiscard]] uint64_t size() const { return size_; }
  // Empty for any other table.
  [[nodiscard]] Range Of(Oid table) const;

 private:
  std::unordered_map<Oid, Range> ranges_;
  uint64_t size_ = 0;
};

// The next count will draw the same pages, so they stay in shared buffers unless they are many.
[[nodiscard]] inline bool IsWorthCaching(std::span<const uint64_t> pages) {
  return pages.size() <= static_cast<size_t>(NBuffers / 16);
}

// While one lives, the method reads these pages, and the planner expects this share of a table.
struct ChosenPages {
  ChosenPages(const PageNumbers& numbers, std::span<const uint64_t> pages, double share);
  ~ChosenPages();
  ChosenPages(const ChosenPages&) = delete;
  ChosenPages& operator=(const ChosenPages&) = delete;

  // The method, for a range table's entry. May longjmp.
  [[nodiscard]] static TableSampleClause* Clause();

  const PageNumbers& numbers;
  std::span<const uint64_t> pages;
  double share;
  const ChosenPages* outer;
};

}  // namespace ufl::pg

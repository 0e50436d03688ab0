#include "core/estimate/bit_planes.h"

#include <gtest/gtest.h>

#include <random>

namespace ufl::estimate {
namespace {

TEST(BitPlanes, KeepTheRowsThatAScanWould) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 300; ++trial) {
    const uint32_t first = random() % 2;
    const CellRange range{first, first + 1 + static_cast<uint32_t>(random() % (1 << trial % 13))};
    std::vector<uint16_t> cells(1 + random() % 700);
    for (uint16_t& cell : cells) cell = first + random() % (range.end - first);
    std::vector<Span> spans(random() % 5);
    std::vector<bool> wanted(2 * range.end + 1);
    for (Span& span : spans) {
      const size_t begin = random() % (range.end + 1);
      const size_t end = begin + random() % (range.end / 2 + 2);
      span = {static_cast<double>(begin), static_cast<double>(end)};
      for (size_t cell = begin; cell < end; ++cell) wanted[cell] = true;
    }

    RowBits rows = FirstRows(cells.size());
    KeepRows(ToPlanes(cells, range), range, ValueSet(spans), rows);
    size_t kept = 0;
    for (size_t row = 0; row < cells.size(); ++row) {
      ASSERT_EQ((rows[row / 64] >> row % 64 & 1) != 0, wanted[cells[row]]) << "trial " << trial;
      kept += wanted[cells[row]] ? 1 : 0;
    }
    ASSERT_EQ(CountRows(rows), kept);
  }
}

}  // namespace
}  // namespace ufl::estimate

#include "core/estimate/bit_planes.h"

#include <algorithm>
#include <array>
#include <bit>

#include "core/base/vectorize.h"

namespace ufl::estimate {
namespace {

constexpr size_t kStep = sizeof(Words) / sizeof(uint64_t);

// A bit for each row. With a stride of 0, one vector stands for all of them.
struct Operand {
  [[nodiscard]] Words At(size_t word) const { return Load<Words>(words + word * stride); }

  const uint64_t* words;
  size_t stride;
};

constexpr std::array<uint64_t, kStep> kZeros{};
constexpr std::array<uint64_t, kStep> kOnes{~0ULL, ~0ULL, ~0ULL, ~0ULL};
constexpr Operand kNoRow{kZeros.data(), 0};
constexpr Operand kEveryRow{kOnes.data(), 0};

UFL_VECTORIZED void Choose(const uint64_t* choice, Operand if_set, Operand if_clear,
                           std::span<uint64_t> result) {
  for (size_t word = 0; word < result.size(); word += kStep) {
    const auto bits = Load<Words>(choice + word);
    Store((bits & if_set.At(word)) | (~bits & if_clear.At(word)), &result[word]);
  }
}

UFL_VECTORIZED size_t CountBits(std::span<const uint64_t> words) {
  size_t count = 0;
  for (const uint64_t word : words) count += std::popcount(word);
  return count;
}

UFL_VECTORIZED size_t CountSharedBits(std::span<const uint64_t> a, const uint64_t* b) {
  size_t count = 0;
  for (size_t word = 0; word < a.size(); word += kStep) {
    count += std::popcount(a[word] & b[word]) + std::popcount(a[word + 1] & b[word + 1]) +
             std::popcount(a[word + 2] & b[word + 2]) + std::popcount(a[word + 3] & b[word + 3]);
  }
  return count;
}

// Halves the codes by their highest bit until a part lies wholly in or out of the set. A range
// therefore costs at most two passes for each bit.
struct Matcher {
  // Which rows have their lowest `bits` bits, added to `cell`, in the set. The answer may live in
  // `room`.
  Operand Match(uint32_t cell, int bits, RowBits& room) const {
    const uint32_t end = std::min(cell + (1U << bits), range.end);
    const auto span = std::ranges::upper_bound(spans, cell, {}, &Span::end);
    if (span == spans.end() || span->begin >= end) return kNoRow;
    if (bits == 0 || (span->begin <= cell && span->end >= end)) return kEveryRow;

    const uint32_t middle = cell + (1U << (bits - 1));
    const Operand low = Match(cell, bits - 1, room);
    if (middle >= end) return low;
    RowBits other_room;
    const Operand high = Match(middle, bits - 1, low.stride == 0 ? room : other_room);
    room.resize(words);
    Choose(&planes[(bits - 1) * words], high, low, room);
    return {room.data(), 1};
  }

  std::span<const uint64_t> planes;
  CellRange range;
  std::span<const Span> spans;
  size_t words;
};

}  // namespace

RowBits FirstRows(size_t rows) {
  RowBits bits(WordsFor(rows));
  std::fill_n(bits.begin(), rows / 64, ~0ULL);
  if (rows % 64 != 0) bits[rows / 64] = (1ULL << (rows % 64)) - 1;
  return bits;
}

size_t CountRows(const RowBits& rows) { return CountBits(rows); }

size_t CountShared(const RowBits& a, const RowBits& b) { return CountSharedBits(a, b.data()); }

void Intersect(RowBits& rows, const RowBits& other) {
  Choose(other.data(), {rows.data(), 1}, kNoRow, rows);
}

void Subtract(RowBits& rows, const RowBits& other) {
  Choose(other.data(), kNoRow, {rows.data(), 1}, rows);
}

void Unite(RowBits& rows, const RowBits& other) {
  Choose(other.data(), kEveryRow, {rows.data(), 1}, rows);
}

int CellRange::Bits() const { return static_cast<int>(std::bit_width(end - first - 1)); }

Vector<uint64_t> ToPlanes(std::span<const uint16_t> cells, CellRange range) {
  const size_t words = WordsFor(cells.size());
  Vector<uint64_t> planes(words * range.Bits());
  for (int bit = 0; bit < range.Bits(); ++bit) {
    for (size_t start = 0; start < cells.size(); start += 64) {
      uint64_t word = 0;
      for (size_t row = std::min(start + 64, cells.size()); row-- > start;) {
        word = word << 1 | ((cells[row] - range.first) >> bit & 1);
      }
      planes[bit * words + start / 64] = word;
    }
  }
  return planes;
}

void KeepRows(std::span<const uint64_t> planes, CellRange range, const ValueSet& cells,
              RowBits& rows) {
  const Matcher matcher{planes, range, cells.spans(), rows.size()};
  RowBits room;
  Choose(rows.data(), matcher.Match(range.first, range.Bits(), room), kNoRow, rows);
}

}  // namespace ufl::estimate

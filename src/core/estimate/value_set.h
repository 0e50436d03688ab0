#pragma once

// A column's values lie on a line, in order. Cell `i` of the column covers [i, i + 1), cell 0 is
// NULL, and the rows of a cell are spread evenly over it. So every clause on one column, whatever
// its type, is a set of spans of that line.

#include <cstdint>
#include <limits>
#include <span>
#include <vector>

namespace ufl::estimate {

inline constexpr double kFirstValue = 1;
inline constexpr double kLineEnd = std::numeric_limits<uint32_t>::max();

struct Span {
  friend bool operator==(const Span&, const Span&) = default;

  double begin;
  double end;
};

class ValueSet {
 public:
  ValueSet() = default;
  // The spans may be empty, overlap and come in any order.
  explicit ValueSet(std::vector<Span> spans);

  [[nodiscard]] static ValueSet Between(double begin, double end);
  [[nodiscard]] static ValueSet Null() { return Between(0, kFirstValue); }
  [[nodiscard]] static ValueSet NotNull() { return Between(kFirstValue, kLineEnd); }

  // In order, and neither empty nor touching.
  [[nodiscard]] std::span<const Span> spans() const { return spans_; }
  [[nodiscard]] bool empty() const { return spans_.empty(); }
  [[nodiscard]] bool Holds(double position) const;

  // The cells that it touches, and those that it holds whole.
  [[nodiscard]] ValueSet TouchedCells() const;
  [[nodiscard]] ValueSet WholeCells() const;

  // The complement holds NULL unless this does.
  [[nodiscard]] ValueSet operator~() const;
  [[nodiscard]] ValueSet operator|(const ValueSet& other) const;
  [[nodiscard]] ValueSet operator&(const ValueSet& other) const { return ~(~*this | ~other); }
  friend bool operator==(const ValueSet&, const ValueSet&) = default;

 private:
  std::vector<Span> spans_;
};

}  // namespace ufl::estimate

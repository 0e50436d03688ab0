#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "core/base/function_ref.h"
#include "core/estimate/value_set.h"

namespace ufl::estimate {

namespace stored {
struct Column;
}

// A constant of a query. To the core, values are bytes that only the host can order.
struct Constant {
  // Negative, zero or positive as a stored value is below, equal to or above the constant.
  FunctionRef<int(std::string_view)> compare;
  // How far the constant lies on the way from one stored value to a larger one, from 0 to 1.
  FunctionRef<double(std::string_view, std::string_view)> interpolate;
};

// The cells of a column that stands for one element of an array. A NULL array has no element.
inline constexpr uint32_t kAbsent = 1;
inline constexpr uint32_t kPresent = 2;

// "This column has the value of this cell."
struct Item {
  friend auto operator<=>(const Item&, const Item&) = default;

  uint32_t column;
  uint32_t cell;
};

// A condition that asks for one item, or for its absence.
struct Literal {
  uint32_t cell;
  bool present;
};

// The cells of one column: NULL, then runs of values in order. A frequent value has a cell to
// itself. A view of a stored model.
class Column {
 public:
  explicit Column(const stored::Column& stored);
  Column(std::span<const uint32_t> row_ends, std::span<const float> distinct,
         std::span<const uint32_t> value_ends, std::string_view values);
  // The column of an array's element.
  explicit Column(std::span<const uint32_t, kPresent + 1> row_ends);

  [[nodiscard]] uint32_t cells() const { return row_ends_.size(); }
  [[nodiscard]] bool has_nulls() const { return row_ends_[0] > 0; }
  [[nodiscard]] uint32_t RowsIn(uint32_t cell) const {
    return row_ends_[cell] - (cell > 0 ? row_ends_[cell - 1] : 0);
  }
  // The share of the rows that lie before a position.
  [[nodiscard]] double ShareBefore(double position) const;
  [[nodiscard]] double Share(const ValueSet& values) const;

  // The rows equal to the constant. If there are none, an empty span where they would lie.
  [[nodiscard]] Span Locate(const Constant& constant) const;
  // Of any cell but NULL's.
  [[nodiscard]] std::string_view LargestValue(uint32_t cell) const;

  // An item is a cell of one value. Of two cells only one is an item, since it tells of the other:
  // NULL, or else the larger value, which is a boolean's true.
  [[nodiscard]] bool IsItem(uint32_t cell) const;
  [[nodiscard]] bool is_binary() const { return cells() == (has_nulls() ? 2 : 3); }
  [[nodiscard]] std::optional<Literal> LiteralOf(const ValueSet& values) const;

 private:
  std::span<const uint32_t> row_ends_;
  std::span<const float> distinct_;
  std::span<const uint32_t> value_ends_;
  std::string_view values_;
};

// The rows equal to any of several different constants. Interpolation can put two of them in the
// same place, and each must still count.
[[nodiscard]] ValueSet AnyOf(std::vector<Span> places);

}  // namespace ufl::estimate

#pragma once

// Between SQL values and C++ ones. Everything here throws, and never longjmps.

#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "pg/backend/server.h"

namespace ufl::pg {

// The bytes of a text or any other varlena, detoasted into the current memory context.
[[nodiscard]] std::string_view BytesOf(Datum value);
[[nodiscard]] Datum TextDatum(std::string_view text);
[[nodiscard]] Datum CStringDatum(std::string_view text);
[[nodiscard]] Datum TextArrayDatum(std::span<const std::string> texts);

// The arguments of an SQL function, by their names in its declaration.
class Arguments {
 public:
  explicit Arguments(FunctionCallInfo call);

  [[nodiscard]] bool Has(std::string_view name) const;
  // Nothing if it is NULL, or if this overload has no such argument.
  [[nodiscard]] std::optional<Datum> Find(std::string_view name) const;
  // NULL is an error that names the argument.
  [[nodiscard]] Datum Get(std::string_view name) const;
  [[nodiscard]] std::string Text(std::string_view name) const;
  [[nodiscard]] std::optional<std::string> OptionalText(std::string_view name) const;
  [[nodiscard]] std::optional<std::vector<std::string>> Texts(std::string_view name) const;
  // The position of its text among `choices`, whatever its case.
  [[nodiscard]] size_t Choice(std::string_view name,
                              std::initializer_list<std::string_view> choices) const;

 private:
  FunctionCallInfo call_;
  char** names_ = nullptr;
  int count_ = 0;
};

// One column of a result; by default NULL.
struct Cell {
  Cell() = default;
  // NOLINTBEGIN(google-explicit-constructor)
  Cell(double number) : value(Float8GetDatum(number)), is_null(false) {}
  Cell(int64_t number) : value(Int64GetDatum(number)), is_null(false) {}
  Cell(int32_t number) : value(Int32GetDatum(number)), is_null(false) {}
  Cell(const std::string& text) : value(TextDatum(text)), is_null(false) {}
  template <class T>
  Cell(const std::optional<T>& maybe) : Cell(maybe ? Cell(*maybe) : Cell()) {}
  // NOLINTEND(google-explicit-constructor)

  [[nodiscard]] static Cell Of(Datum datum) {
    Cell cell;
    cell.value = datum;
    cell.is_null = false;
    return cell;
  }

  Datum value = 0;
  bool is_null = true;
};

// The rows of a set-returning function.
class ResultRows {
 public:
  explicit ResultRows(FunctionCallInfo call);
  void Add(std::initializer_list<Cell> cells);

 private:
  FunctionCallInfo call_;
};

// The result of a function that returns one row.
[[nodiscard]] Datum RowDatum(FunctionCallInfo call, std::initializer_list<Cell> cells);
// The same in two steps, for one that is called often. The first is slow.
[[nodiscard]] TupleDesc DescribeResult(FunctionCallInfo call);
[[nodiscard]] Datum RowDatum(TupleDesc description, std::initializer_list<Cell> cells);

}  // namespace ufl::pg

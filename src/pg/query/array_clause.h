#pragma once

// A clause on the elements of an array column, as conditions on the model's items. Everything here
// throws.

#include <optional>
#include <vector>

#include "core/estimate/model.h"
#include "pg/query/comparison.h"

namespace ufl::pg {

struct ArrayOperand {
  ColumnType element_type;
  const estimate::ArrayItems* items;
  bool has_nulls;  // NULL arrays, that is.
};

// Its makers give nothing if the operator is another.
class ArrayClause {
 public:
  // `element = ANY (array)` and `element <> ALL (array)`.
  [[nodiscard]] static std::optional<ArrayClause> OfElement(const ArrayOperand& array,
                                                            const ScalarArrayOpExpr& clause,
                                                            const Const& element);
  // `array @> elements` if all are needed, and otherwise `array && elements`.
  [[nodiscard]] static std::optional<ArrayClause> OfSet(const ArrayOperand& array,
                                                        const Const& elements, Oid collation,
                                                        bool all);

  // Nothing if it names an element that the model left out as rare.
  [[nodiscard]] std::optional<estimate::Predicate> Giving(Outcome outcome) const;
  // For just such a clause, the share of the rows that pass if those are of average rarity.
  [[nodiscard]] std::optional<double> Guess(const estimate::Model& model) const;

 private:
  explicit ArrayClause(const ArrayOperand& array) : array_(array) {}
  void Add(Comparison& equality, Datum element);
  [[nodiscard]] estimate::Predicate OnKnownElements(Outcome outcome) const;

  ArrayOperand array_;
  // The cells of the elements. One that no row has is nothing.
  std::vector<std::optional<uint32_t>> cells_;
  int rare_ = 0;
  bool all_ = false;
  bool negated_ = false;
  // Whether a NULL among the array's elements turns false into NULL.
  bool heeds_nulls_ = false;
};

}  // namespace ufl::pg

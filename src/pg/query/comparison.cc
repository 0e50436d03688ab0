#include "pg/query/comparison.h"

#include <algorithm>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "pg/backend/boundary.h"
#include "pg/query/btree_family.h"

extern "C" {
#include <access/nbtree.h>
#include <utils/typcache.h>
}

namespace ufl::pg {
namespace {

using estimate::Span;
using estimate::ValueSet;

// Reads the bytes after a common prefix as the digits of a fraction.
double FractionOf(std::string_view bytes, size_t prefix) {
  double fraction = 0;
  for (size_t i = std::min(bytes.size(), prefix + 6); i-- > prefix;) {
    fraction = (fraction + static_cast<unsigned char>(bytes[i])) / 256;
  }
  return fraction;
}

}  // namespace

std::optional<Comparison> Comparison::Find(const ColumnOperand& column, Oid operator_id,
                                           Oid collation) {
  Comparison comparison;
  comparison.column_ = column;
  if (!column.type->ordered || !Call([&] { return comparison.LookUp(operator_id, collation); })) {
    return std::nullopt;
  }
  return comparison;
}

// May longjmp.
bool Comparison::LookUp(Oid operator_id, Oid collation) {
  const ColumnType& column = *column_.type;
  const Oid compared = column_.cast != nullptr ? column_.cast->funcresulttype : column.type;
  const auto [family, operand_type] = FamilyOf(compared);
  negated_ = !op_in_opfamily(operator_id, family);
  if (negated_) operator_id = get_negator(operator_id);
  if (!op_in_opfamily(operator_id, family)) return false;

  Oid left_type = InvalidOid;
  get_op_opfamily_properties(operator_id, family, false, &strategy_, &left_type, &constant_type_);
  if (left_type != operand_type) return false;
  // Deterministic collations differ in their order, but not in what they hold equal.
  if (collation != column.collation &&
      !(strategy_ == BTEqualStrategyNumber && OidIsValid(collation) &&
        OidIsValid(column.collation) && get_collation_isdeterministic(collation) &&
        get_collation_isdeterministic(column.collation))) {
    return false;
  }
  const Oid order = get_opfamily_proc(family, left_type, constant_type_, BTORDER_PROC);
  if (!OidIsValid(order)) return false;
  fmgr_info(order, &order_);
  if (column_.cast != nullptr) fmgr_info(column_.cast->funcid, &cast_);
  return true;
}

int Comparison::Compare(std::string_view stored, Datum constant) {
  return Call([&] {
    const RestoredValue restored(*column_.type, stored);
    Datum value = restored.datum();
    if (column_.cast != nullptr) value = FunctionCall1(&cast_, value);
    return DatumGetInt32(FunctionCall2Coll(&order_, column_.type->collation, value, constant));
  });
}

double Comparison::Interpolate(std::string_view low, std::string_view high, Datum constant) {
  const ColumnType& column = *column_.type;
  const std::optional<double> way = Call([&]() -> std::optional<double> {
    const auto at = ScalarOf(constant, constant_type_);
    const auto from = ScalarOf(RestoredValue(column, low).datum(), column.type);
    const auto to = ScalarOf(RestoredValue(column, high).datum(), column.type);
    if (!at || !from || !to) return std::nullopt;
    return (*at - *from) / (*to - *from);
  });
  if (way) return *way;

  const auto* type = Call([&] { return lookup_type_cache(constant_type_, 0); });
  if (type->typbyval || column.by_value) return 0.5;
  const size_t prefix = std::ranges::mismatch(low, high).in1 - low.begin();
  const double at = FractionOf(ValueBytes(constant, type->typlen, false), prefix);
  return (at - FractionOf(low, prefix)) / (FractionOf(high, prefix) - FractionOf(low, prefix));
}

Span Comparison::Locate(Datum constant) {
  return column_.cells->Locate({[&](std::string_view stored) { return Compare(stored, constant); },
                                [&](std::string_view low, std::string_view high) {
                                  return Interpolate(low, high, constant);
                                }});
}

std::optional<bool> Comparison::IsEquality() const {
  return strategy_ == BTEqualStrategyNumber ? std::optional(!negated_) : std::nullopt;
}

Verdicts Comparison::With(const Const& constant) {
  if (constant.constisnull) return {};
  const Span equal = Locate(constant.constvalue);
  Span kept = equal;
  if (strategy_ < BTEqualStrategyNumber) kept.begin = estimate::kFirstValue;
  if (strategy_ > BTEqualStrategyNumber) kept.end = estimate::kLineEnd;
  if (strategy_ == BTLessStrategyNumber) kept.end = equal.begin;
  if (strategy_ == BTGreaterStrategyNumber) kept.begin = equal.end;
  Verdicts verdicts{
      ValueSet::Between(kept.begin, kept.end),
      ValueSet({{estimate::kFirstValue, kept.begin}, {kept.end, estimate::kLineEnd}})};
  return negated_ ? !verdicts : std::move(verdicts);
}

std::optional<Verdicts> Comparison::WithArray(const Const& array, bool any) {
  if (IsEquality() != any) return std::nullopt;
  if (array.constisnull) return Verdicts{};
  const auto elements = ElementsOf(array.constvalue, kLongestArray);
  if (!elements) return std::nullopt;

  const auto* type = Call([&] { return lookup_type_cache(constant_type_, 0); });
  std::map<std::string_view, Datum> different;
  bool has_null = false;
  for (int i = 0; i < elements->count; ++i) {
    const Datum& value = elements->values[i];
    has_null |= elements->nulls[i];
    if (!elements->nulls[i]) different[ValueBytes(value, type->typlen, type->typbyval)] = value;
  }
  std::vector<Span> places;
  places.reserve(different.size());
  for (const auto& [bytes, value] : different) places.push_back(Locate(value));

  Verdicts verdicts{.when_true = estimate::AnyOf(std::move(places))};
  // Even NULL is in no empty array.
  const ValueSet judged = elements->count == 0 ? ~ValueSet() : ValueSet::NotNull();
  if (!has_null) verdicts.when_false = judged & ~verdicts.when_true;
  return negated_ ? !verdicts : std::move(verdicts);
}

}  // namespace ufl::pg

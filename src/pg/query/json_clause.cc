#include <algorithm>
#include <utility>

#include "pg/query/json_clause.h"

#include "pg/backend/boundary.h"
#include "pg/backend/lists.h"
#include "pg/backend/values.h"
#include "pg/query/comparison.h"

extern "C" {
#include <utils/fmgroids.h>
}

namespace ufl::pg {
namespace {

struct Place {
  AttrNumber column;
  JsonPath path;
};

const Const* ValueOf(void* node, Oid type) {
  const auto* constant = As<Const>(node);
  return IsA(constant, Const) && !constant->constisnull && constant->consttype == type ? constant
                                                                                       : nullptr;
}

// Of a text or an array of texts. NULLs are left out.
std::optional<std::vector<std::string_view>> TextsOf(void* node) {
  if (const Const* text = ValueOf(node, TEXTOID)) return std::vector{BytesOf(text->constvalue)};
  const Const* array = ValueOf(node, TEXTARRAYOID);
  const auto elements =
      array != nullptr ? ElementsOf(array->constvalue, kLongestArray) : std::nullopt;
  if (!elements) return std::nullopt;
  std::vector<std::string_view> texts;
  for (int i = 0; i < elements->count; ++i) {
    if (!elements->nulls[i]) texts.push_back(BytesOf(elements->values[i]));
  }
  return texts;
}

std::optional<Place> PlaceOf(void* node);

std::optional<Place> Descend(void* container, List* steps) {
  std::optional<Place> place = PlaceOf(container);
  for (void* step : Each<void>(steps)) {
    const auto keys = place ? TextsOf(step) : std::nullopt;
    if (!place || !keys) return std::nullopt;
    for (const std::string_view key : *keys) {
      // It may be a position in an array, which facts don't tell.
      if (key.find_first_not_of("-0123456789") == std::string_view::npos) return std::nullopt;
      place->path = place->path.Under(key);
    }
  }
  return place;
}

std::optional<Place> PlaceOf(void* node) {
  if (stack_is_too_deep()) return std::nullopt;
  if (IsA(node, RelabelType)) return PlaceOf(As<RelabelType>(node)->arg);
  if (IsA(node, Var))
    return Place{As<Var>(node)->varattno, JsonPath::OfColumn(As<Var>(node)->varattno)};
  if (IsA(node, SubscriptingRef) && As<SubscriptingRef>(node)->refcontainertype == JSONBOID) {
    return Descend(As<SubscriptingRef>(node)->refexpr, As<SubscriptingRef>(node)->refupperindexpr);
  }
  if (!IsA(node, OpExpr)) return std::nullopt;
  const OpExpr& step = *As<OpExpr>(node);
  if (step.opfuncid != F_JSONB_OBJECT_FIELD && step.opfuncid != F_JSONB_OBJECT_FIELD_TEXT &&
      step.opfuncid != F_JSONB_EXTRACT_PATH && step.opfuncid != F_JSONB_EXTRACT_PATH_TEXT) {
    return std::nullopt;
  }
  return Descend(linitial(step.args), Call([&] { return list_copy_tail(step.args, 1); }));
}

// A row passes if it has any of the facts, or if `all`, every one.
struct Demand {
  std::vector<estimate::Fact> facts;
  bool all = false;
};

std::optional<Demand> DemandOf(Oid function, JsonPath path, void* operand) {
  if (function == F_JSONB_CONTAINS || function == F_JSONB_EQ) {
    const Const* document = ValueOf(operand, JSONBOID);
    if (document == nullptr) return std::nullopt;
    return Demand{FactsOf(document->constvalue, path, WhichFacts::kScalars), true};
  }
  const bool asks_for_keys = function == F_JSONB_EXISTS || function == F_JSONB_EXISTS_ANY;
  const auto texts = asks_for_keys || function == F_TEXTEQ ? TextsOf(operand) : std::nullopt;
  if (!texts) return std::nullopt;
  Demand demand;
  for (const std::string_view text : *texts) {
    demand.facts.push_back(asks_for_keys ? path.Has(text) : path.Is(text));
    if (asks_for_keys) demand.facts.push_back(path.Elements().Is(text));
  }
  return demand;
}

}  // namespace

std::optional<double> GuessJsonClause(Node* clause,
                                      FunctionRef<std::optional<double>(estimate::Fact)> share_of) {
  const bool is_list = IsA(clause, ScalarArrayOpExpr) && As<ScalarArrayOpExpr>(clause)->useOr;
  if (!is_list && !IsA(clause, OpExpr)) return std::nullopt;
  List* operands = is_list ? As<ScalarArrayOpExpr>(clause)->args : As<OpExpr>(clause)->args;
  Oid function = is_list ? As<ScalarArrayOpExpr>(clause)->opfuncid : As<OpExpr>(clause)->opfuncid;
  void* left = linitial(operands);
  void* right = llast(operands);
  if (!is_list && IsA(left, Const) && function != F_JSONB_CONTAINS) {
    std::swap(left, right);
    if (function == F_JSONB_CONTAINED) function = F_JSONB_CONTAINS;
  }
  const std::optional<Place> place = PlaceOf(left);
  if (!place || !share_of(JsonPath::OfColumn(place->column).Exists())) return std::nullopt;
  const std::optional<Demand> demand = DemandOf(function, place->path, right);
  if (!demand || demand->facts.empty()) return std::nullopt;
  double share = demand->all ? 1 : 0;
  for (const estimate::Fact fact : demand->facts) {
    share = demand->all ? share * share_of(fact).value_or(0) : share + share_of(fact).value_or(0);
  }
  return std::min(share, 1.0);
}

}  // namespace ufl::pg

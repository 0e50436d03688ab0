#include "pg/query/split/split.h"

#include <algorithm>
#include <limits>

#include "pg/backend/boundary.h"
#include "pg/backend/lists.h"
#include "pg/query/split/failure.h"
#include "pg/query/split/flatten.h"

extern "C" {
#include <parser/parsetree.h>
}

namespace ufl::pg {
namespace {

// The functions down to Prepare() may longjmp.

struct Prepared {
  Grouping* grouping;
  List* values;
  const char* why_whole;
  Caution caution;
  bool evaluates_early;
};

bool HasSharedCte(const Query* query) {
  return std::ranges::any_of(Each<CommonTableExpr>(query->cteList),
                             [](auto* cte) { return cte->cterefcount > 1; });
}

bool ReadsCte(const JoinParts* parts, const Item* item) {
  const auto is_cte = [](Node* node) {
    return IsA(node, RangeTblEntry) && As<RangeTblEntry>(node)->rtekind == RTE_CTE;
  };
  for (const int index : Members(item->entries)) {
    RangeTblEntry* entry = rt_fetch(index, parts->query->rtable);
    if (entry->rtekind == RTE_CTE || AnyNode(entry->subquery, is_cte) ||
        AnyNode(entry->functions, is_cte))
      return true;
  }
  return false;
}

// Whether an input's query computes, for all of its rows, what the planner would compute only for
// those that join.
bool EvaluatesEarly(const Query* query, List* values) {
  return HasSubquery(values) ||
         std::ranges::any_of(Each<RangeTblEntry>(query->rtable), [](auto* entry) {
           return entry->rtekind == RTE_SUBQUERY && !entry->security_barrier &&
                  WhyNotPlainJoin(entry->subquery) == nullptr &&
                  std::ranges::any_of(Each<TargetEntry>(entry->subquery->targetList),
                                      [](auto* target) { return CanFail(target->expr); });
         });
}

const char* WhyNotSplit(const JoinParts* parts) {
  if (HasSharedCte(parts->query) && parts->query->hasSubLinks) return "subqueries may share a CTE";
  for (int i = 0; i < list_length(parts->items); ++i) {
    if (Nth<Item>(parts->items, i)->kind != JoinKind::kInner) continue;
    for (const int other : Members(parts->LateralItemsOf(i))) {
      if (Nth<Item>(parts->items, other)->kind != JoinKind::kInner)
        return "a LATERAL item refers to a padded one";
    }
  }
  return nullptr;
}

void ProvideValues(Grouping* grouping, const List* values, const SplitRequest& request) {
  const auto provide = [&](const std::vector<size_t>& positions, const char* reason) {
    Bitmapset* items = nullptr;
    for (const size_t position : positions)
      items = bms_add_member(items, grouping->Provide(Nth<Node>(values, position)));
    grouping->Merge(items, reason);
    return bms_next_member(items, -1);
  };
  for (Node* value : Each<Node>(values)) grouping->Provide(value);
  for (const auto& positions : request.together)
    provide(positions, "an interaction spans two tables");
  if (request.at_root.empty()) return;
  grouping->MakeInner(provide(request.at_root, "the groups span several tables"),
                      "the groups come from the padded side");
}

// With `why_whole`, the source becomes a single item.
Prepared Prepare(const Query* source, const SplitRequest& request, Caution caution,
                 const char* why_whole) {
  const bool careful = caution != Caution::kNone;
  if (why_whole == nullptr) why_whole = WhyNotPlainJoin(source);
  Query* query = why_whole == nullptr ? Flatten(Copy(source)) : Wrap(Copy(source));
  List* values = NIL;
  for (const size_t output : request.outputs)
    values = lappend(values, Nth<TargetEntry>(query->targetList, output)->expr);
  const bool early = EvaluatesEarly(query, values);
  const JoinParts* parts = TakeApart(query);
  if (why_whole == nullptr) {
    if (const char* why = WhyNotSplit(parts)) return Prepare(source, request, caution, why);
    if (careful && early)
      return Prepare(source, request, caution, "an expression fails for some row");
  }

  Grouping* grouping = New(Grouping(parts, careful));
  Bitmapset* readers = nullptr;
  for (int i = 0; HasSharedCte(query) && i < list_length(parts->items); ++i) {
    if (ReadsCte(parts, Nth<Item>(parts->items, i))) readers = bms_add_member(readers, i);
  }
  grouping->Merge(readers, "they share a CTE that must run only once");
  ProvideValues(grouping, values, request);
  return {grouping, values, why_whole, caution, early};
}

bool Computes(const InputQuery* input) {
  const auto is_computed = [](Node* expression) {
    return !IsA(expression, Var) && !IsA(expression, RelabelType);
  };
  return input->late_filters != NIL ||
         std::ranges::any_of(Each<Node>(input->values), is_computed) ||
         (input->kind == JoinKind::kLeft &&
          std::ranges::any_of(Each<Node>(input->keys), is_computed));
}

std::vector<JoinInput> JoinInputs(const Split& split, std::span<const double> sizes) {
  std::vector<JoinInput> inputs;
  for (const InputQuery* query : split.inputs) {
    JoinInput input{query->name,
                    sizes.empty() ? 0 : sizes[inputs.size()],
                    {},
                    query->kind,
                    static_cast<size_t>(query->parent)};
    for (int i = 0; i < list_length(query->key_classes); ++i)
      input.classes.push_back(list_nth_int(query->key_classes, i));
    inputs.push_back(std::move(input));
  }
  if (split.has_fixed_root) inputs[split.root].size = std::numeric_limits<double>::infinity();
  return inputs;
}

std::optional<JoinTree> TryTree(const Split& split, std::span<const double> sizes) {
  std::optional<JoinTree> tree = BuildJoinTree(JoinInputs(split, sizes));
  return tree && (!split.has_fixed_root || tree->front().input == split.root) ? tree : std::nullopt;
}

Split Describe(const Prepared& prepared, const InputQueries& built, const SplitRequest& request) {
  Split split{.why_whole = prepared.why_whole, .caution = prepared.caution};
  std::ranges::copy(Each<InputQuery>(built.inputs), std::back_inserter(split.inputs));
  for (auto* equality : Each<Equality>(built.equalities)) split.equalities.push_back(*equality);
  std::vector<size_t> taken(split.inputs.size());
  for (Node* value : Each<Node>(prepared.values)) {
    const int group = Call([&] { return prepared.grouping->HomeOf(value); });
    size_t input = 0;
    while (list_nth_int(built.groups, static_cast<int>(input)) != group) ++input;
    split.places.push_back({input, taken[input]++});
  }
  split.may_fail_needlessly =
      prepared.caution == Caution::kNone && split.inputs.size() > 1 &&
      (prepared.evaluates_early || std::ranges::any_of(split.inputs, Computes));
  split.has_fixed_root = !request.at_root.empty();
  if (split.has_fixed_root) split.root = split.places[request.at_root.front()].input;
  return split;
}

}  // namespace

JoinTree Split::Tree(std::span<const double> sizes) const {
  // SplitSource made sure that there is one where sizes play no part.
  const std::optional<JoinTree> tree = TryTree(*this, sizes);
  return tree ? *tree : TryTree(*this, {}).value();
}

Split SplitSource(const Query* query, const SplitRequest& request, Caution caution) {
  Prepared prepared = Call([&] { return Prepare(query, request, caution, request.why_whole); });
  for (;;) {
    const InputQueries built = Call([&] {
      prepared.grouping->SettlePadding();
      return BuildInputs(*prepared.grouping, prepared.values);
    });
    Split split = Describe(prepared, built, request);
    if (TryTree(split, {})) return split;
    const std::vector<size_t> core = CyclicCore(JoinInputs(split, {}));
    Call([&] {
      Bitmapset* items = nullptr;
      for (const size_t input : core)
        items = bms_add_member(items, list_nth_int(built.groups, static_cast<int>(input)));
      prepared.grouping->Merge(items, "the join has a cycle");
      if (core.empty())
        prepared = Prepare(query, request, caution,
                           "its outer joins leave no input that could be the root");
    });
  }
}

void WithLeastCaution(const Query* query, const SplitRequest& request,
                      FunctionRef<void(const Split&)> run) {
  const Split split = SplitSource(query, request, Caution::kNone);
  if (!split.may_fail_needlessly) return run(split);
  try {
    return InSubtransaction([&] { run(split); });
  } catch (const ServerError& error) {
    if (error.IsInterruption()) throw;
  }
  run(SplitSource(query, request, Caution::kOnlyJoinedRows));
}

}  // namespace ufl::pg

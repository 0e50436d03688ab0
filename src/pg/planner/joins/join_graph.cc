#include "pg/planner/joins/join_graph.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "pg/backend/boundary.h"
#include "pg/backend/lists.h"
#include "pg/backend/shortage.h"
#include "pg/planner/joins/look_up.h"
#include "pg/planner/joins/padded_rows.h"

extern "C" {
#include <optimizer/optimizer.h>
}

namespace ufl::pg {
namespace {

// A level is planned in one go, but for queries that it runs meanwhile. Its graph can then be made
// again, so only the latest is kept, and no longer than the planner's state.
struct Latest {
  const PlannerInfo* root = nullptr;
  std::shared_ptr<JoinGraph> graph;
} latest;

// May longjmp.
void ForgetWith(PlannerInfo* root) {
  MemoryContext context = GetMemoryChunkContext(root);
  auto* callback =
      As<MemoryContextCallback>(MemoryContextAlloc(context, sizeof(MemoryContextCallback)));
  *callback = {[](void* gone) {
                 if (latest.root == gone) latest = {};
               },
               root};
  MemoryContextRegisterResetCallback(context, callback);
}

}  // namespace

JoinGraph::JoinGraph(JoinShape shape, Purpose purpose)
    : shape_(std::move(shape)),
      known_rows_(Call([] { return KnownRowsHook(); })),
      places_(shape_.tables.size()) {
  for (RelOptInfo* rel : shape_.tables) inputs_.emplace_back(shape_.root, rel, purpose);
  if (std::ranges::count(inputs_, nullptr, &JoinInput::obstacle) < 2) return;
  edges_ = FindKeyEdges(shape_, inputs_);
  TableSet joined = 0;
  for (const KeyEdge& edge : edges_) joined |= edge.tables();
  for (size_t table = 0; table < inputs_.size(); ++table) {
    if ((joined & Only(table)) != 0) places_[table] = inputs_[table].AddTo(estimator_);
  }
  if (purpose == Purpose::kPlan) SeedClauses();
}

void JoinGraph::Consult(PlannerInfo* root, FunctionRef<void(JoinGraph&)> body) {
  const bool had_memory = EnterIfMemoryAllows([&] {
    if (const std::shared_ptr<JoinGraph> graph = Of(root)) body(*graph);
  });
  if (had_memory) return;
  ForgetWith(root);
  latest = {root, nullptr};
}

std::shared_ptr<JoinGraph> JoinGraph::Of(PlannerInfo* root) {
  if (latest.root == root) return latest.graph;
  std::optional<JoinShape> shape = JoinShape::Of(root);
  if (shape && IsChainOfLookUps(*shape)) shape.reset();
  auto graph = shape ? std::make_shared<JoinGraph>(std::move(*shape), Purpose::kPlan) : nullptr;
  Call([&] { ForgetWith(root); });
  latest = {root, graph};
  return graph;
}

// Hash and merge joins are costed by their clauses' cached selectivities, and not by their rows.
void JoinGraph::SeedClauses() {
  std::set<TableSet> seeded;
  for (const KeyEdge& edge : edges_) {
    if (edge.special != kNone || !seeded.insert(edge.tables()).second) continue;
    const auto [left, right] = std::pair(edge.left.table, edge.right.table);
    const double selectivity = clamp_row_est(RowsOf(edge)) / (Rows(Only(left)) * Rows(Only(right)));
    for (List* clauses : {shape_.Equalities(left, right), shape_.Equalities(right, left)}) {
      for (RestrictInfo* clause : Each<RestrictInfo>(clauses)) {
        if (std::ranges::any_of(edge.pairs, [&](JoinShape::Pair pair) {
              return shape_.equated[pair.equated].equivalence == clause->parent_ec;
            })) {
          clause->norm_selec = std::pow(std::min(selectivity, 1.0), 1.0 / edge.pairs.size());
        }
      }
    }
  }
}

std::vector<estimate::JoinEdge> JoinGraph::InEstimator(
    std::vector<estimate::JoinEdge> edges) const {
  for (estimate::JoinEdge& edge : edges) {
    edge.left.table = places_[edge.left.table];
    edge.right.table = places_[edge.right.table];
  }
  return edges;
}

double JoinGraph::RowsOf(const Cover::Tree& tree) {
  return estimator_.Rows(places_[tree.root], InEstimator(tree.edges)) * tree.selectivity;
}

double JoinGraph::LogErrorOf(const Cover::Tree& tree) {
  return estimator_.LogError(InEstimator(tree.edges));
}

double JoinGraph::RowsOf(const KeyEdge& edge) {
  // What is known of two tables is for the join that the query has between them.
  const bool is_inner = std::ranges::none_of(shape_.specials, [&](const JoinShape::Special& join) {
    return join.IsDoneIn(edge.tables());
  });
  if (const auto known = is_inner ? Known(edge.tables()) : std::nullopt) return *known;
  return RowsOf(Cover::Tree{{{edge.left, edge.right}}, edge.left.table});
}

double JoinGraph::MatchesOf(const KeyEdge& edge) {
  return estimator_.Matches(InEstimator({{edge.left, edge.right}}).front());
}

std::optional<double> JoinGraph::LearnedRows(TableSet tables) {
  if (const std::optional<double> known = Known(tables)) return known;
  const auto is_inside = [&](const KeyEdge& edge) { return Within(edge.tables(), tables); };
  return std::ranges::any_of(edges_, is_inside) ? std::optional(Rows(tables)) : std::nullopt;
}

std::optional<double> JoinGraph::Known(TableSet tables) const {
  if (known_rows_ == nullptr) return std::nullopt;
  const double rows = Call([&] { return known_rows_(shape_.root, shape_.RelidsOf(tables)); });
  return rows >= 0 ? std::optional(rows) : std::nullopt;
}

double JoinGraph::Rows(TableSet tables) {
  if (const std::optional<double> known = Known(tables)) return *known;
  if (std::has_single_bit(tables)) return shape_.tables[std::countr_zero(tables)]->rows;
  if (const auto found = rows_.find(tables); found != rows_.end()) return found->second;
  Cover cover(shape_, edges_, tables);
  const auto [last, special] = cover.split();
  if (last == 0) return rows_[tables] = clamp_row_est(RowsOf(cover.TakeTree()));
  const double stock =
      shape_.StockRows(tables & ~last, Rows(tables & ~last), last, Rows(last), special);
  const double padded = PaddedRowsKept(*this, tables, cover.split());
  return rows_[tables] = clamp_row_est(std::max(stock, padded));
}

std::string JoinGraph::WhatIsLeft(TableSet tables) const {
  for (size_t table = 0; table < inputs_.size(); ++table) {
    if ((tables & Only(table)) == 0 || inputs_[table].obstacle() == nullptr) continue;
    const RangeTblEntry& entry = *shape_.root->simple_rte_array[shape_.tables[table]->relid];
    return Quoted(entry.eref->aliasname) + " " + inputs_[table].obstacle() + ".";
  }
  Cover cover(shape_, edges_, tables);
  if (cover.split().last != 0) return "Not every table is joined by a learned key.";
  return cover.TakeTree().has_other_conditions ? "A condition of the join is on no learned key."
                                               : "";
}

}  // namespace ufl::pg

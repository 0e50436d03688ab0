#include "pg/planner/joins/cover.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "core/estimate/joins/disjoint_sets.h"

namespace ufl::pg {
namespace {

using Kind = estimate::JoinEdge::Kind;

template <class Visit>
void ForEachTable(TableSet tables, const Visit& visit) {
  for (; tables != 0; tables &= tables - 1) visit(std::countr_zero(tables));
}

}  // namespace

Cover::Cover(const JoinShape& shape, std::span<const KeyEdge> edges, TableSet tables)
    : shape_(shape), edges_(edges), tables_(tables) {
  ForEachTable(tables, [&](int table) {
    zones_[table] = kNone;
    trees_[table] = Only(table);
  });
  for (int special = 0; special < std::ssize(shape.specials); ++special) {
    if (!shape.specials[special].IsDoneIn(tables)) continue;
    specials_.push_back(special);
    ForEachTable(shape.specials[special].right & tables, [&](int table) {
      if (zones_[table] == kNone) zones_[table] = special;
    });
  }
  AddInnerEdges();
  TableSet loose = 0;
  for (const int special : specials_) {
    if ((shape.specials[special].least_left & loose) == 0 && Attach(special)) continue;
    split_ = {shape.specials[special].right & tables, special};
    loose |= split_.last;
  }
  const TableSet last = trees_[std::bit_width(tables) - 1];
  if (loose == 0 && last != tables) split_ = {last};
}

void Cover::AddInnerEdges() {
  for (const KeyEdge& edge : edges_) {
    if (Within(edge.tables(), tables_) && edge.special == kNone &&
        zones_[edge.left.table] == zones_[edge.right.table] &&
        trees_[edge.left.table] != trees_[edge.right.table]) {
      Add(edge, edge.left.table, Kind::kInner, kNone);
    }
  }
}

// A join that drops rows cannot hang on a table that another join pads, or only tests.
bool Cover::MayHangOn(size_t table, int special) const {
  const JoinShape::Special& join = shape_.specials[special];
  const int zone = zones_[table];
  if (zone == kNone || Within(join.right & tables_, shape_.specials[zone].right)) {
    return zone != special;
  }
  return join.info->jointype == JOIN_LEFT && shape_.specials[zone].info->jointype == JOIN_LEFT;
}

bool Cover::Attach(int special) {
  const JoinShape::Special& join = shape_.specials[special];
  const JoinType type = join.info->jointype;
  const TableSet right = join.right & tables_;
  if (type == JOIN_FULL || trees_[std::countr_zero(right)] != right) return false;
  for (const KeyEdge& edge : edges_) {
    // The equalities of a semi join are in equivalence classes.
    if (!Within(edge.tables(), tables_) || edge.special != (type == JOIN_SEMI ? kNone : special) ||
        !std::has_single_bit(edge.tables() & right)) {
      continue;
    }
    const int left = std::countr_zero(edge.tables() & ~right);
    if (zones_[std::countr_zero(edge.tables() & right)] == special && MayHangOn(left, special) &&
        Within(join.least_left & tables_, trees_[left])) {
      Add(edge, left,
          type == JOIN_LEFT   ? Kind::kLeft
          : type == JOIN_SEMI ? Kind::kSemi
                              : Kind::kAnti,
          special);
      return true;
    }
  }
  return false;
}

void Cover::Add(const KeyEdge& edge, size_t left, Kind kind, int special) {
  const bool is_turned = edge.left.table != left;
  tree_.edges.push_back(
      {is_turned ? edge.right : edge.left, is_turned ? edge.left : edge.right, kind});
  used_.emplace_back(&edge, special);
  const TableSet both = trees_[edge.left.table] | trees_[edge.right.table];
  ForEachTable(both, [&](int table) { trees_[table] = both; });
}

estimate::JoinEdge& Cover::EdgeOf(int special) {
  const auto found = std::ranges::find(used_, special, &std::pair<const KeyEdge*, int>::second);
  return tree_.edges[found - used_.begin()];
}

Cover::Tree Cover::TakeTree() {
  for (const estimate::JoinEdge& edge : tree_.edges) {
    tree_.root = edge.left.table;
    if (zones_[tree_.root] == kNone) break;
  }
  std::vector<bool> is_edge(shape_.conditions.size());
  for (const auto& [edge, special] : used_) {
    for (const JoinShape::Pair pair : edge->pairs) {
      const int condition = shape_.equated[pair.equated].condition;
      if (condition != kNone) is_edge[condition] = true;
    }
  }
  for (size_t i = 0; i < is_edge.size(); ++i) {
    if (!is_edge[i] && Within(shape_.conditions[i].needs, tables_)) Apply(shape_.conditions[i]);
  }
  for (size_t i = 0; i < shape_.equated.size(); ++i) {
    if (shape_.equated[i].equivalence != nullptr) CloseClass(i);
  }
  return std::move(tree_);
}

// Operands that no edge has equated yet take a clause each, which closes a cycle.
void Cover::CloseClass(size_t equated) {
  const std::vector<JoinShape::Operand>& operands = shape_.equated[equated].operands;
  const auto is_here = [&](const JoinShape::Operand& one) { return Within(one.tables, tables_); };
  if (std::ranges::count_if(operands, is_here) < 2) return;
  estimate::DisjointSets equal(operands.size());
  for (const auto& [edge, special] : used_) {
    for (const JoinShape::Pair pair : edge->pairs) {
      if (pair.equated == equated) equal.Unite(pair.first, pair.second);
    }
  }
  // A scan has equated its own.
  for (size_t a = 0; a < operands.size(); ++a) {
    const auto same = std::ranges::find(operands, operands[a].tables, &JoinShape::Operand::tables);
    equal.Unite(a, same - operands.begin());
  }
  const size_t first = std::ranges::find_if(operands, is_here) - operands.begin();
  for (size_t other = first + 1; other < operands.size(); ++other) {
    if (!is_here(operands[other]) || equal.Find(other) == equal.Find(first)) continue;
    equal.Unite(first, other);
    Apply(operands[first].tables | operands[other].tables,
          shape_.Selectivity({static_cast<uint16_t>(equated), static_cast<uint16_t>(first),
                              static_cast<uint16_t>(other)}));
  }
}

void Cover::Apply(const JoinShape::Condition& condition) {
  const double selectivity = shape_.Selectivity(condition);
  tree_.has_other_conditions = true;
  if (condition.special != kNone && shape_.specials[condition.special].IsDoneIn(tables_)) {
    EdgeOf(condition.special).passing *= selectivity;
    return;
  }
  // LEFT JOIN … WHERE id IS NULL keeps every padded row.
  if (condition.tested_for_null != 0) {
    const int zone = zones_[std::countr_zero(condition.tested_for_null)];
    if (zone != kNone && EdgeOf(zone).kind == Kind::kLeft) {
      EdgeOf(zone).kept *= selectivity;
      return;
    }
  }
  Apply(condition.needs, selectivity);
}

void Cover::Apply(TableSet needs, double selectivity) {
  tree_.has_other_conditions = true;
  const auto inside = std::ranges::find_if(specials_, [&](int special) {
    const JoinShape::Special& join = shape_.specials[special];
    return join.info->jointype == JOIN_SEMI ? (needs & join.right) != 0 : Within(needs, join.right);
  });
  (inside != specials_.end() ? EdgeOf(*inside).passing : tree_.selectivity) *= selectivity;
}

}  // namespace ufl::pg

#include "pg/planner/joins/padded_rows.h"

#include <algorithm>

namespace ufl::pg {
namespace {

// Of the edge's left table, the rows without a partner.
double Unmatched(JoinGraph& graph, const KeyEdge& edge) {
  return graph.RowsOf(
      Cover::Tree{{{edge.left, edge.right, estimate::JoinEdge::Kind::kAnti}}, edge.left.table});
}

// Each outer join among `tables` is judged by the two tables that it equates.
double PaddedShare(JoinGraph& graph, TableSet padded, TableSet tables) {
  double share = 0;
  for (const KeyEdge& edge : graph.edges()) {
    if (edge.special == kNone || !Within(edge.tables(), tables)) continue;
    const JoinShape::Special& join = graph.shape().specials[edge.special];
    const bool is_full = join.info->jointype == JOIN_FULL;
    if (!is_full && join.info->jointype != JOIN_LEFT) continue;
    const TableSet side = is_full && Within(padded, join.least_left) ? join.least_left : join.right;
    if (!Within(padded, side) || !std::has_single_bit(edge.tables() & side)) continue;
    const KeyEdge inward = edge.From(std::countr_zero(edge.tables() & ~side));
    const double alone = Unmatched(graph, inward);
    const double others =
        graph.RowsOf(edge) + (is_full ? Unmatched(graph, edge.From(inward.right.table)) : 0);
    share = std::max(share, alone / std::max(alone + others, 1.0));
  }
  return share;
}

double KeptByAntiJoin(JoinGraph& graph, TableSet left, int special) {
  const JoinShape& shape = graph.shape();
  double share = 0;
  for (const JoinShape::Equated& same : shape.equated) {
    if (same.condition == kNone || shape.conditions[same.condition].special != special) continue;
    for (const JoinShape::Operand& operand : same.operands) {
      if (operand.column == InvalidAttrNumber || !Within(operand.tables, left)) continue;
      share = std::max(share, PaddedShare(graph, operand.tables, left));
    }
  }
  return share * graph.Rows(left);
}

double KeptAfterFullJoin(JoinGraph& graph, TableSet tables, TableSet right) {
  const TableSet left = tables & ~right;
  double share = 0;
  for (const JoinShape::Condition& condition : graph.shape().conditions) {
    if (condition.tested_for_null == 0 || condition.special != kNone ||
        !condition.FirstApplies(left, right)) {
      continue;
    }
    share = std::max(share, PaddedShare(graph, condition.tested_for_null, tables));
  }
  return share * std::max(graph.Rows(left), graph.Rows(right));
}

}  // namespace

double PaddedRowsKept(JoinGraph& graph, TableSet tables, Cover::Split split) {
  if (split.special == kNone) return 0;
  const JoinType type = graph.shape().specials[split.special].info->jointype;
  if (type == JOIN_ANTI) return KeptByAntiJoin(graph, tables & ~split.last, split.special);
  return type == JOIN_FULL ? KeptAfterFullJoin(graph, tables, split.last) : 0;
}

}  // namespace ufl::pg

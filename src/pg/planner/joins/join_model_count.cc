#include <algorithm>
#include <cmath>
#include <utility>

#include "pg/planner/joins/join_graph.h"

#include "pg/planner/joins/join_model_count.h"

namespace ufl::pg {
namespace {

// False if a part came after the synopsis or left.
bool AddParts(Oid table, const JoinSummary& summary, JoinModelCount& count) {
  const std::vector<Oid> parts = PartsOf(table);
  if (parts.size() != summary->parts()->size()) return false;
  for (const Oid part : parts) {
    const stored::JoinPart* then = summary.FindPart(part);
    if (then == nullptr) return false;
    count.tables.push_back({part, then->file(), then->pages(), summary->settled_at()});
  }
  return true;
}

}  // namespace

std::optional<JoinModelCount> CountJoinBySynopses(PlannerInfo* root) {
  if (root == nullptr || root->join_info_list != NIL || root->hasPseudoConstantQuals) {
    return std::nullopt;
  }
  std::optional<JoinShape> shape = JoinShape::Of(root);
  if (!shape) return std::nullopt;
  JoinGraph graph(std::move(*shape), Purpose::kCount);
  const std::vector<RelOptInfo*>& tables = graph.shape().tables;
  Cover cover(graph.shape(), graph.edges(), ~TableSet{0} >> (kMostJoinedTables - tables.size()));
  if (cover.split().last != 0) return std::nullopt;
  const Cover::Tree tree = cover.TakeTree();
  if (tree.has_other_conditions) return std::nullopt;

  JoinModelCount count{graph.RowsOf(tree), graph.LogErrorOf(tree)};
  for (size_t table = 0; table < tables.size(); ++table) {
    const JoinInput& input = graph.inputs()[table];
    if (!input.has_read_every_clause() ||
        !AddParts(root->simple_rte_array[tables[table]->relid]->relid, input.joined()->summary(),
                  count)) {
      return std::nullopt;
    }
    // Of a table that was read in part, even the rows of a bin are estimates.
    if (!input.joined()->summary()->is_read_whole()) return std::nullopt;
  }
  return count.estimate > 0 && std::isfinite(count.log_error) ? std::optional(count) : std::nullopt;
}

}  // namespace ufl::pg

// A library for the benchmark alone. Loaded after ufl_qa, it puts the counts in the setting
// true_counts.rows in place of the estimates. They are written " a=10 b=20 a,b=30", by the tables'
// aliases in alphabetical order.

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <string>
#include <utility>
#include <vector>

#include "pg/backend/lists.h"
#include "pg/planner/joins/known_rows.h"

extern "C" {
#include <optimizer/optimizer.h>
#include <optimizer/paths.h>
#include <utils/guc.h>
}

namespace ufl::pg {
namespace {

char* counts = nullptr;
set_rel_pathlist_hook_type next_hook = nullptr;

double TrueRows(const PlannerInfo* root, Relids relations) noexcept {
  std::vector<std::string> aliases;
  for (const int relation : Members(relations)) {
    const RangeTblEntry* entry = root->simple_rte_array[relation];
    if (entry->rtekind != RTE_JOIN) aliases.emplace_back(entry->eref->aliasname);
  }
  std::ranges::sort(aliases);
  std::string key;
  for (const std::string& alias : aliases) key += (key.empty() ? " " : ",") + alias;
  const char* found = std::strstr(counts, (key + "=").c_str());
  return found != nullptr ? clamp_row_est(std::strtod(found + key.size() + 1, nullptr)) : -1;
}

void OnRelationPaths(PlannerInfo* root, RelOptInfo* rel, Index index, RangeTblEntry* entry) {
  next_hook(root, rel, index, entry);
  const double rows = rel->reloptkind == RELOPT_BASEREL ? TrueRows(root, rel->relids) : -1;
  if (rows < 0) return;
  rel->rows = rows;
  for (Path* path : Each<Path>(rel->pathlist)) {
    if (path->param_info == nullptr) path->rows = rows;
  }
}

}  // namespace
}  // namespace ufl::pg

extern "C" {
PG_MODULE_MAGIC;

// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
PGDLLEXPORT void _PG_init() {
  DefineCustomStringVariable("true_counts.rows", "The rows of scans and joins.", nullptr,
                             &ufl::pg::counts, "", PGC_USERSET, 0, nullptr, nullptr, nullptr);
  ufl::pg::KnownRowsHook() = ufl::pg::TrueRows;
  ufl::pg::next_hook = std::exchange(set_rel_pathlist_hook, ufl::pg::OnRelationPaths);
}
}

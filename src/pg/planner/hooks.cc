#include "pg/planner/hooks.h"

#include <utility>

#include "pg/backend/boundary.h"
#include "pg/planner/joins/join_rows.h"
#include "pg/planner/scan_rows.h"
#include "pg/query/shards/own_partitions.h"

extern "C" {
#include <optimizer/paths.h>
#include <optimizer/plancat.h>
}

namespace ufl::pg {
namespace {

get_relation_info_hook_type next_info_hook = nullptr;
set_rel_pathlist_hook_type next_rel_hook = nullptr;
set_join_pathlist_hook_type next_join_hook = nullptr;

// At the first call for a query level, every relation has its size and no other has its paths,
// unless it was proved empty.
bool IsFirstCall(PlannerInfo* root, const RelOptInfo* current) {
  for (int i = 1; i < root->simple_rel_array_size; ++i) {
    RelOptInfo* rel = root->simple_rel_array[i];
    if (rel != nullptr && rel != current && rel->cheapest_total_path != nullptr &&
        !IS_DUMMY_REL(rel)) {
      return false;
    }
  }
  return true;
}

void OnRelationInfo(PlannerInfo* root, Oid table, bool is_parent, RelOptInfo* rel) {
  if (next_info_hook != nullptr) next_info_hook(root, table, is_parent, rel);
  LeaveOutMarkedShard(root, rel);
}

void OnRelationPaths(PlannerInfo* root, RelOptInfo* rel, Index index, RangeTblEntry* entry) {
  RecordLevel(root);
  if (settings.enable != kEnableOff && !IS_DUMMY_REL(rel)) {
    SetLearnedPaths(root, rel, IsFirstCall(root, rel) && SetLearnedRows(root, rel));
    SetParameterizedRows(root, rel);
    SetLearnedLoopRows(root, rel);
  }
  if (next_rel_hook != nullptr) next_rel_hook(root, rel, index, entry);
}

void OnJoinPaths(PlannerInfo* root, RelOptInfo* join, RelOptInfo* outer, RelOptInfo* inner,
                 JoinType type, JoinPathExtraData* extra) {
  if (settings.enable != kEnableOff) SetLearnedJoinRows(root, join, *extra);
  if (next_join_hook != nullptr) next_join_hook(root, join, outer, inner, type, extra);
}

}  // namespace

void InstallPlannerHooks() {
  next_info_hook = std::exchange(get_relation_info_hook, OnRelationInfo);
  next_rel_hook = std::exchange(set_rel_pathlist_hook, OnRelationPaths);
  next_join_hook = std::exchange(set_join_pathlist_hook, OnJoinPaths);
}

}  // namespace ufl::pg

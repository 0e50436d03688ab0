#include "pg/planner/plan_relations.h"

#include <algorithm>

#include "pg/backend/lists.h"
#include "pg/backend/versions.h"

extern "C" {
#include <optimizer/pathnode.h>
#include <parser/parsetree.h>
}

namespace ufl::pg {
namespace {

// Some relations of one query level.
struct Place {
  PlannerInfo* root = nullptr;
  Relids relations = nullptr;
};

// The plan's range table holds shallow copies of each level's entries.
Place PlaceOfEntry(const PlanWithState& planned, int number) {
  const Alias* names = rt_fetch(number, planned.plan->rtable)->eref;
  for (PlannerInfo* root : Each<PlannerInfo>(planned.levels)) {
    for (int i = 1; i < root->simple_rel_array_size; ++i) {
      if (root->simple_rel_array[i] != nullptr && root->simple_rte_array[i]->eref == names) {
        return {root, bms_make_singleton(i)};
      }
    }
  }
  return {};
}

// The subquery that a level is to the one above.
Place Enclosing(const Place& place) {
  PlannerInfo* outer = place.root->parent_root;
  for (int i = 1; outer != nullptr && i < outer->simple_rel_array_size; ++i) {
    const RelOptInfo* rel = outer->simple_rel_array[i];
    if (rel != nullptr && rel->subroot == place.root) return {outer, bms_make_singleton(i)};
  }
  return {};
}

// A plan leaves out the scan of a subquery where it has nothing to do, so one side of a join can
// lie on a deeper level.
Place Unite(Place a, Place b) {
  while (a.root != nullptr && b.root != nullptr && a.root != b.root) {
    Place& deeper = a.root->query_level > b.root->query_level ? a : b;
    deeper = Enclosing(deeper);
  }
  if (a.root == nullptr || b.root == nullptr) return a.root == nullptr ? b : a;
  return {a.root, bms_union(a.relations, b.relations)};
}

Place PlaceOf(const PlanWithState& planned, const Plan* node) {
  if (node == nullptr) return {};
  check_stack_depth();
  Place place;
  if (Relids scanned = ScannedBy(node)) {
    for (const int entry : Members(scanned)) place = Unite(place, PlaceOfEntry(planned, entry));
    return place;
  }
  if (IsA(node, Append)) {
    for (const Plan* part : Each<Plan>(reinterpret_cast<const Append*>(node)->appendplans)) {
      place = Unite(place, PlaceOf(planned, part));
    }
    return place;
  }
  return Unite(PlaceOf(planned, node->lefttree), PlaceOf(planned, node->righttree));
}

RelOptInfo* Find(PlannerInfo* root, Relids relations) {
  int only = 0;
  if (bms_get_singleton_member(relations, &only)) {
    return only < root->simple_rel_array_size ? root->simple_rel_array[only] : nullptr;
  }
  Relids tables = WithoutOuterJoins(root, relations);
  for (RelOptInfo* join : Each<RelOptInfo>(root->join_rel_list)) {
    if (bms_equal(WithoutOuterJoins(root, join->relids), tables)) return join;
  }
  return nullptr;
}

// A plan also leaves out the append of a single partition.
Relids WithParents(const Place& place) {
  Relids parents = nullptr;
  for (const int member : Members(place.relations)) {
    const RelOptInfo* rel = place.root->simple_rel_array[member];
    parents = bms_add_members(parents, IS_OTHER_REL(rel) ? rel->top_parent_relids : rel->relids);
  }
  return parents;
}

ParamPathInfo* LoopOf(const RelOptInfo& rel, const Plan* node) {
  for (const Path* path : Each<Path>(rel.pathlist)) {
    if (path->pathtype == nodeTag(node) && path->total_cost == node->total_cost) {
      return path->param_info;
    }
  }
  return nullptr;
}

}  // namespace

bool IsJoin(const Plan* node) {
  return IsA(node, NestLoop) || IsA(node, HashJoin) || IsA(node, MergeJoin);
}

Relids ScannedBy(const Plan* node) {
  switch (nodeTag(node)) {
    case T_Append:
      return reinterpret_cast<const Append*>(node)->apprelids;
    case T_MergeAppend:
      return reinterpret_cast<const MergeAppend*>(node)->apprelids;
    case T_ForeignScan:
      return reinterpret_cast<const ForeignScan*>(node)->fs_relids;
    case T_CustomScan:
      return reinterpret_cast<const CustomScan*>(node)->custom_relids;
    case T_SeqScan:
    case T_SampleScan:
    case T_IndexScan:
    case T_IndexOnlyScan:
    case T_BitmapHeapScan:
    case T_TidScan:
    case T_TidRangeScan:
    case T_SubqueryScan:
    case T_FunctionScan:
    case T_ValuesScan:
    case T_TableFuncScan:
    case T_CteScan:
    case T_NamedTuplestoreScan:
    case T_WorkTableScan:
      return bms_make_singleton(static_cast<int>(reinterpret_cast<const Scan*>(node)->scanrelid));
    default:
      return nullptr;
  }
}

PlannedRelation RelationOf(const PlanWithState& planned, const Plan* node) {
  const Place place = PlaceOf(planned, node);
  if (place.root == nullptr) return {};
  RelOptInfo* rel = Find(place.root, place.relations);
  if (rel == nullptr) rel = Find(place.root, WithParents(place));
  if (rel == nullptr || (IsJoin(node) && !IS_JOIN_REL(rel))) return {};
  return {place.root, rel, LoopOf(*rel, node)};
}

PlannedRelation Counterpart(const PlanWithState& planned, const PlannedRelation& relation,
                            const PlanWithState& other) {
  const auto levels = Each<PlannerInfo>(planned.levels);
  const auto level = std::ranges::find(levels, relation.root) - levels.begin();
  if (list_length(other.levels) != list_length(planned.levels) ||
      level == list_length(planned.levels)) {
    return {};
  }
  auto* root = Nth<PlannerInfo>(other.levels, level);
  RelOptInfo* rel = Find(root, relation.rel->relids);
  if (rel == nullptr || relation.loop == nullptr) return {root, rel};
  Relids outer = relation.loop->ppi_req_outer;
  ParamPathInfo* loop = IS_SIMPLE_REL(rel) ? get_baserel_parampathinfo(root, rel, outer)
                                           : find_param_path_info(rel, outer);
  return {root, loop != nullptr ? rel : nullptr, loop};
}

const Provenance* ProvenanceOf(const PlanWithState& planned, const PlannedRelation& relation) {
  for (const EstimateNote* note : Each<EstimateNote>(planned.notes) | std::views::reverse) {
    if (note->root == relation.root && bms_equal(note->relations, relation.rel->relids)) {
      return &note->provenance;
    }
  }
  return nullptr;
}

}  // namespace ufl::pg

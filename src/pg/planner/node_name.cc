#include "pg/planner/node_name.h"

#include <algorithm>
#include <array>
#include <utility>

#include "pg/planner/plan_relations.h"

extern "C" {
#include <lib/stringinfo.h>
#include <parser/parsetree.h>
}

namespace ufl::pg {
namespace {

constexpr auto kMethods = std::to_array<std::pair<NodeTag, const char*>>({
    {T_SeqScan, "Seq Scan"},
    {T_SampleScan, "Sample Scan"},
    {T_IndexScan, "Index Scan"},
    {T_IndexOnlyScan, "Index Only Scan"},
    {T_BitmapHeapScan, "Bitmap Heap Scan"},
    {T_TidScan, "Tid Scan"},
    {T_TidRangeScan, "Tid Range Scan"},
    {T_SubqueryScan, "Subquery Scan"},
    {T_FunctionScan, "Function Scan"},
    {T_ValuesScan, "Values Scan"},
    {T_CteScan, "CTE Scan"},
    {T_WorkTableScan, "WorkTable Scan"},
    {T_ForeignScan, "Foreign Scan"},
    {T_CustomScan, "Custom Scan"},
    {T_Append, "Append"},
    {T_MergeAppend, "Merge Append"},
    {T_NestLoop, "Nested Loop"},
    {T_HashJoin, "Hash"},
    {T_MergeJoin, "Merge"},
});

const char* JoinSuffix(const Join& join) {
  switch (join.jointype) {
    case JOIN_INNER:
      return IsA(&join, NestLoop) ? "" : " Join";
    case JOIN_LEFT:
      return " Left Join";
    case JOIN_RIGHT:
      return " Right Join";
    case JOIN_FULL:
      return " Full Join";
    case JOIN_SEMI:
      return " Semi Join";
    default:
      return " Anti Join";
  }
}

Oid IndexOf(const Plan* node) {
  if (IsA(node, IndexScan)) return reinterpret_cast<const IndexScan*>(node)->indexid;
  if (IsA(node, IndexOnlyScan)) return reinterpret_cast<const IndexOnlyScan*>(node)->indexid;
  return InvalidOid;
}

void AppendTarget(StringInfo name, const RangeTblEntry& entry) {
  const char* alias = entry.eref->aliasname;
  const char* table = entry.rtekind == RTE_RELATION ? get_rel_name(entry.relid) : alias;
  appendStringInfo(name, " on %s", quote_identifier(table));
  if (strcmp(table, alias) != 0) appendStringInfo(name, " %s", quote_identifier(alias));
}

}  // namespace

const char* NameOfNode(const PlannedStmt* plan, const Plan* node) {
  StringInfo name = makeStringInfo();
  const auto* method =
      std::ranges::find(kMethods, nodeTag(node), &decltype(kMethods)::value_type::first);
  appendStringInfo(name, "%s%s", node->parallel_aware ? "Parallel " : "",
                   method != kMethods.end() ? method->second : "Scan");
  if (IsJoin(node)) appendStringInfoString(name, JoinSuffix(*reinterpret_cast<const Join*>(node)));
  if (const Oid index = IndexOf(node); OidIsValid(index)) {
    appendStringInfo(name, " using %s", quote_identifier(get_rel_name(index)));
  }
  if (int entry = 0; bms_get_singleton_member(ScannedBy(node), &entry)) {
    AppendTarget(name, *rt_fetch(entry, plan->rtable));
  }
  return name->data;
}

}  // namespace ufl::pg

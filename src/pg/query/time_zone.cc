#include <algorithm>
#include <array>

#include "pg/query/time_zone.h"

extern "C" {
#include <catalog/pg_collation_d.h>
#include <pgtime.h>
#include <utils/fmgroids.h>
}

namespace ufl::pg {
namespace {

struct Twin {
  Oid zoned;
  Oid local;  // The same for a timestamp; none if that is the answer.
};

constexpr auto kTwins = std::to_array<Twin>({
    {F_TIMESTAMP_TIMESTAMPTZ, InvalidOid},
    {F_DATE_TIMESTAMPTZ, F_DATE_TIMESTAMP},
    {F_TIME_TIMESTAMPTZ, F_TIME_TIMESTAMP},
    {F_EXTRACT_TEXT_TIMESTAMPTZ, F_EXTRACT_TEXT_TIMESTAMP},
    {F_DATE_PART_TEXT_TIMESTAMPTZ, F_DATE_PART_TEXT_TIMESTAMP},
    {F_DATE_TRUNC_TEXT_TIMESTAMPTZ, F_DATE_TRUNC_TEXT_TIMESTAMP},
    {F_TIMESTAMPTZ_PL_INTERVAL, F_TIMESTAMP_PL_INTERVAL},
    {F_TIMESTAMPTZ_MI_INTERVAL, F_TIMESTAMP_MI_INTERVAL},
});

Node* CallOf(Oid function, List* arguments) {
  return As<Node>(makeFuncExpr(function, get_func_rettype(function), arguments, InvalidOid,
                               C_COLLATION_OID, COERCE_EXPLICIT_CALL));
}

Node* AtZone(Oid function, const char* zone, void* time) {
  Const* name =
      makeConst(TEXTOID, -1, C_COLLATION_OID, -1, CStringGetTextDatum(zone), false, false);
  return CallOf(function, lappend(lappend(NIL, name), time));
}

bool AsksForEpoch(List* arguments) {
  const auto* field = As<Const>(linitial(arguments));
  return IsA(field, Const) && field->consttype == TEXTOID && !field->constisnull &&
         pg_strcasecmp(TextDatumGetCString(field->constvalue), "epoch") == 0;
}

Node* CallTwin(const Twin& twin, List* arguments) {
  const char* zone = AsksForEpoch(arguments) ? "UTC" : pg_get_timezone_name(session_timezone);
  for (int i = 0; i < list_length(arguments); ++i) {
    void*& argument = lfirst(list_nth_cell(arguments, i));
    if (getBaseType(exprType(As<Node>(argument))) != TIMESTAMPTZOID) continue;
    argument = AtZone(F_TIMEZONE_TEXT_TIMESTAMPTZ, zone, argument);
  }
  if (!OidIsValid(twin.local)) return As<Node>(linitial(arguments));
  Node* local = CallOf(twin.local, arguments);
  return exprType(local) == TIMESTAMPOID ? AtZone(F_TIMEZONE_TEXT_TIMESTAMP, zone, local) : local;
}

Node* Rewrite(Node* node, void* context) {
  node = expression_tree_mutator(node, AsWalker(Rewrite), context);
  if (node == nullptr || (!IsA(node, FuncExpr) && !IsA(node, OpExpr))) return node;
  const bool is_call = IsA(node, FuncExpr);
  const Oid function = is_call ? As<FuncExpr>(node)->funcid : As<OpExpr>(node)->opfuncid;
  const auto* twin = std::ranges::find(kTwins, function, &Twin::zoned);
  if (twin == kTwins.end()) return node;
  return CallTwin(*twin, is_call ? As<FuncExpr>(node)->args : As<OpExpr>(node)->args);
}

}  // namespace

Node* WithTimeZoneSpeltOut(Node* expression) { return Rewrite(expression, nullptr); }

}  // namespace ufl::pg

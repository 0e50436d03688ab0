// cofactors, cofactors_by, cofactor_table, + and -, and the progress of all that read a source.

#include "core/regress/conditioning.h"
#include "core/regress/matrix_algebra.h"
#include "pg/backend/progress.h"
#include "pg/query/cofactors/job.h"
#include "pg/sql/regression_values.h"

extern "C" {
#include <optimizer/optimizer.h>
#include <utils/fmgroids.h>
}

namespace ufl::pg {
namespace {

SourceCofactors Compute(const Arguments& arguments) {
  CofactorOptions options = ReadCofactorOptions(arguments);
  // The user keeps this matrix, and a later subtraction may cancel most of its digits.
  options.precise = settings.precise_matrices;
  SourceCofactors result = ComputeCofactors(arguments.Text("source"), options);
  RowTally all;
  for (const Group& group : result.groups)
    all = CombineRows(all, Sign::kPlus, group.cofactors.rows);
  NoteDroppedRows(all);
  return result;
}

// As jsonb_build_object gives it, so that it equals what a user builds from a row.
Datum GroupKey(std::span<const Column> columns, std::span<const Oid> types, const Group& group) {
  List* arguments = NIL;
  const auto add = [&](Oid type, std::optional<Datum> value) {
    Call([&] {
      Const* constant = makeNullConst(type, -1, InvalidOid);
      constant->constisnull = !value;
      constant->constvalue = value.value_or(0);
      arguments = lappend(arguments, constant);
    });
  };
  for (size_t c = 0; c < columns.size(); ++c) {
    add(TEXTOID, TextDatum(columns[c].name));
    add(types[c], group.key[c] ? std::optional(LevelValue(types[c], *group.key[c])) : std::nullopt);
  }
  return Call([&] {
    FuncExpr* call = makeFuncExpr(F_JSONB_BUILD_OBJECT_ANY, JSONBOID, arguments, InvalidOid,
                                  InvalidOid, COERCE_EXPLICIT_CALL);
    return As<Const>(evaluate_expr(As<Expr>(call), JSONBOID, -1, InvalidOid))->constvalue;
  });
}

Datum CombineArguments(FunctionCallInfo fcinfo, Sign sign) {
  const CofactorMatrix result =
      Combine(FromDatum<CofactorMatrix>(PG_GETARG_DATUM(0)), sign,
              FromDatum<CofactorMatrix>(PG_GETARG_DATUM(1)), kLevelOrder, settings.max_terms);
  CheckMagnitudes(result);
  return ToDatum(result);
}

}  // namespace

UFL_SQL_FUNCTION(ufl_qa_cofactors) {
  return ToDatum(Compute(Arguments(fcinfo)).groups.front().cofactors);
}

UFL_SQL_FUNCTION(ufl_qa_cofactors_by) {
  const Arguments arguments(fcinfo);
  if (arguments.Texts("group_by").value_or(std::vector<std::string>()).empty()) {
    throw Error(ErrorKind::kInvalidParameter, "group_by must name a column");
  }
  const SourceCofactors result = Compute(arguments);
  std::vector<Oid> types;
  for (const Column& column : result.group_columns) types.push_back(TypeOfLevels(column));
  ResultRows rows(fcinfo);
  for (const Group& group : result.groups) {
    const ScratchContext scratch;
    rows.Add({Cell::Of(GroupKey(result.group_columns, types, group)),
              Cell::Of(ToDatum(group.cofactors))});
  }
  return 0;
}

UFL_SQL_FUNCTION(ufl_qa_cofactor_table) {
  const auto matrix = FromDatum<CofactorMatrix>(PG_GETARG_DATUM(0));
  std::vector<Cell> names = {std::string(kInterceptName)};
  for (size_t t = 0; t < matrix.terms.size(); ++t) names.emplace_back(matrix.TermName(t));
  ResultRows rows(fcinfo);
  for (size_t i = 0; i < names.size(); ++i) {
    for (size_t j = 0; j < names.size(); ++j)
      rows.Add({names[i], names[j], matrix.Cofactor(i, j).hi});
  }
  return 0;
}

UFL_SQL_FUNCTION(ufl_qa_cofactor_add) { return CombineArguments(fcinfo, Sign::kPlus); }

UFL_SQL_FUNCTION(ufl_qa_cofactor_subtract) { return CombineArguments(fcinfo, Sign::kMinus); }

UFL_SQL_FUNCTION(ufl_qa_calls_in_progress) {
  ResultRows rows(fcinfo);
  Progress::ForEach([&](const Progress::Entry& call) {
    const auto of_table = [&](Cell cell) { return OidIsValid(call.relation) ? cell : Cell(); };
    rows.Add({call.pid, Cell::Of(ObjectIdGetDatum(call.database)), call.scans_started,
              of_table(Cell::Of(ObjectIdGetDatum(call.relation))), of_table(call.blocks_done),
              of_table(call.blocks_total), call.rows_read});
  });
  return 0;
}

}  // namespace ufl::pg

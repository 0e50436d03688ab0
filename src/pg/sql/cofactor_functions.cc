// cofactors, cofactors_by, cofactor_table, + and -, and the progress of all that read a source.

#include "core/regress/conditioning.h"
#include "core/regress/matrix_algebra.h"
#include "pg/backend/progress.h"
#include "pg/query/cofactors/job.h"
#include "pg/sql/regression_values.h"

extern "C" {
#include <utils/fmgroids.h>
}

namespace ufl::pg {
namespace {

SourceCofactors Compute(const Arguments& arguments) {
  CofactorOptions options = ReadCofactorOptions(arguments);
  // The user keeps this matrix, and a later subtraction may cancel most of its digits.
  options.precise = settings.precise_matrices;
  return ComputeCofactors(arguments.Text("source"), options);
}

// Writes keys as jsonb_build_object does, so that they equal what a user builds from a row.
class KeyWriter {
 public:
  explicit KeyWriter(std::span<const Column> columns) {
    std::vector<Datum> names;
    for (const Column& column : columns) {
      types_.push_back(TypeOfLevels(column));
      names.push_back(TextDatum(column.name));
    }
    Call([&] { Prepare(names); });
  }

  [[nodiscard]] Datum Write(const Group& group) const {
    for (size_t c = 0; c < types_.size(); ++c) {
      const std::optional<std::string>& text = group.key[c];
      call_->args[2 * c + 1] = {text ? LevelValue(types_[c], *text) : 0, !text};
    }
    return Call([&] { return FunctionCallInvoke(call_); });
  }

 private:
  // May longjmp.
  void Prepare(std::span<const Datum> names) {
    call_ = As<FunctionCallInfoBaseData>(palloc0(SizeForFunctionCallInfo(2 * names.size())));
    List* arguments = NIL;
    for (size_t c = 0; c < names.size(); ++c) {
      call_->args[2 * c].value = names[c];
      for (const Oid type : {Oid{TEXTOID}, types_[c]})
        arguments = lappend(arguments, makeNullConst(type, -1, InvalidOid));
    }
    // The function finds its arguments' types in the expression.
    fmgr_info(F_JSONB_BUILD_OBJECT_ANY, &function_);
    function_.fn_expr = As<Node>(makeFuncExpr(F_JSONB_BUILD_OBJECT_ANY, JSONBOID, arguments,
                                              InvalidOid, InvalidOid, COERCE_EXPLICIT_CALL));
    InitFunctionCallInfoData(*call_, &function_, list_length(arguments), InvalidOid, nullptr,
                             nullptr);
  }

  std::vector<Oid> types_;
  FmgrInfo function_{};
  FunctionCallInfo call_ = nullptr;
};

Datum CombineArguments(FunctionCallInfo fcinfo, Sign sign) {
  const CofactorMatrix result =
      Combine(FromDatum<CofactorMatrix>(PG_GETARG_DATUM(0)), sign,
              FromDatum<CofactorMatrix>(PG_GETARG_DATUM(1)), kLevelOrder, settings.max_terms);
  CheckMagnitudes(result);
  return ToDatum(result);
}

}  // namespace

UFL_SQL_FUNCTION(ufl_qa_cofactors) {
  const CofactorMatrix matrix = Compute(Arguments(fcinfo)).Take(0).cofactors;
  NoteDroppedRows(matrix.rows);
  return ToDatum(matrix);
}

UFL_SQL_FUNCTION(ufl_qa_cofactors_by) {
  const Arguments arguments(fcinfo);
  if (arguments.Texts("group_by").value_or(std::vector<std::string>()).empty()) {
    throw Error(ErrorKind::kInvalidParameter, "group_by must name a column");
  }
  SourceCofactors result = Compute(arguments);
  const KeyWriter keys(result.group_columns);
  ResultRows rows(fcinfo);
  RowTally all;
  for (size_t g = 0; g < result.groups.size(); ++g) {
    const ScratchContext scratch;
    const Group group = result.Take(g);
    all = CombineRows(std::move(all), Sign::kPlus, group.cofactors.rows);
    rows.Add({Cell::Of(keys.Write(group)), Cell::Of(ToDatum(group.cofactors))});
  }
  NoteDroppedRows(all);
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

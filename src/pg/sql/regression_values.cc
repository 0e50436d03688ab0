#include "pg/sql/regression_values.h"

#include "core/join/row_counts.h"
#include "core/regress/folds.h"
#include "pg/backend/boundary.h"
#include "pg/backend/encoding.h"

extern "C" {
#include <access/detoast.h>
#include <libpq/pqformat.h>
#include <mb/pg_wchar.h>
}

namespace ufl::pg {
namespace {

// The binary form is the JSON too, in UTF-8: it has its version in it, and is the same everywhere.
template <class Value>
struct ValueType {
  static Datum FromUtf8(std::string_view json) {
    return ToDatum(Format<Value>::FromJson(json, &NameFromUtf8));
  }
  static std::string ToUtf8(Datum value) {
    return Format<Value>::ToJson(FromDatum<Value>(value), &NameToUtf8);
  }

  // These two copy the text as seldom as they can, for it may have many megabytes.
  static Datum In(FunctionCallInfo fcinfo) {
    const char* text = PG_GETARG_CSTRING(0);
    return FromUtf8(
        Call([&] { return pg_server_to_any(text, static_cast<int>(strlen(text)), PG_UTF8); }));
  }

  static Datum Out(FunctionCallInfo fcinfo) {
    const std::string json = ToUtf8(PG_GETARG_DATUM(0));
    const char* text = Call(
        [&] { return pg_any_to_server(json.c_str(), static_cast<int>(json.size()), PG_UTF8); });
    return text == json.c_str() ? CStringDatum(json) : CStringGetDatum(text);
  }

  static Datum Receive(FunctionCallInfo fcinfo) {
    auto* message = As<StringInfoData>(PG_GETARG_POINTER(0));
    const int size = message->len - message->cursor;
    return FromUtf8(
        {Call([&] { return pq_getmsgbytes(message, size); }), static_cast<size_t>(size)});
  }

  static Datum Send(FunctionCallInfo fcinfo) { return TextDatum(ToUtf8(PG_GETARG_DATUM(0))); }
};

}  // namespace

void CheckRoomToDetoast(Datum value) {
  const MemoryCharge probe(Call([&] { return toast_raw_datum_size(value); }));
}

std::optional<size_t> ReadFolds(const Arguments& arguments) {
  const std::optional<Datum> given = arguments.Find("folds");
  if (!given) return std::nullopt;
  const int folds = DatumGetInt32(*given);
  if (folds >= 2 && folds <= static_cast<int>(kMostFolds)) return folds;
  throw Error(ErrorKind::kInvalidParameter,
              "folds must lie between 2 and " + std::to_string(kMostFolds));
}

CofactorOptions ReadCofactorOptions(const Arguments& arguments) {
  const auto names = [&](const char* option) {
    return arguments.Texts(option).value_or(std::vector<std::string>());
  };
  CofactorOptions options{.categorical = names("categorical"),
                          .weights = arguments.OptionalText("weights"),
                          .group_by = names("group_by"),
                          .cluster_by = arguments.OptionalText("cluster_by")};
  options.features = {
      .features = arguments.Texts(arguments.Find("columns") ? "columns" : "features"),
      .exclude = names("exclude"),
      .interactions = names("interactions")};
  options.fold_by = arguments.OptionalText("fold_by");
  options.folds = ReadFolds(arguments).value_or(options.fold_by ? kDefaultFolds : 1);
  if (arguments.Has("method"))
    options.method =
        static_cast<Method>(arguments.Choice("method", {"streamed", "materialized", "sql"}));
  return options;
}

void NoteDroppedRows(const RowTally& rows) {
  if (rows.dropped == 0) return;
  Report(NOTICE, "dropped " + std::to_string(rows.dropped) + " of " +
                     std::to_string(AddCounts(rows.used, rows.dropped)) +
                     " rows for missing values in " + ListOfNames(rows.dropped_through));
}

}  // namespace ufl::pg

using ModelType = ufl::pg::ValueType<ufl::Model>;
using MatrixType = ufl::pg::ValueType<ufl::CofactorMatrix>;

UFL_SQL_FUNCTION(ufl_qa_model_in) { return ModelType::In(fcinfo); }
UFL_SQL_FUNCTION(ufl_qa_model_out) { return ModelType::Out(fcinfo); }
UFL_SQL_FUNCTION(ufl_qa_model_recv) { return ModelType::Receive(fcinfo); }
UFL_SQL_FUNCTION(ufl_qa_model_send) { return ModelType::Send(fcinfo); }
UFL_SQL_FUNCTION(ufl_qa_cofactor_matrix_in) { return MatrixType::In(fcinfo); }
UFL_SQL_FUNCTION(ufl_qa_cofactor_matrix_out) { return MatrixType::Out(fcinfo); }
UFL_SQL_FUNCTION(ufl_qa_cofactor_matrix_recv) { return MatrixType::Receive(fcinfo); }
UFL_SQL_FUNCTION(ufl_qa_cofactor_matrix_send) { return MatrixType::Send(fcinfo); }

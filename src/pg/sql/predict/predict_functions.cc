// predict and predict_interval, for a record, for JSON, and for the bare columns that the planner
// puts in place of a record.

#include <algorithm>
#include <array>
#include <cmath>

#include "core/regress/distributions.h"
#include "pg/backend/values.h"
#include "pg/sql/predict/scorer_cache.h"

extern "C" {
#include <access/htup_details.h>
#include <utils/typcache.h>
}

namespace ufl::pg {
namespace {

// In the functions that take bare columns, these are the model and what describes the columns.
constexpr int kLeadingArguments = 4;
constexpr int kIntervalOptions = 2;

// The readers return the scorer with the row's inputs, or null if some are missing.
using Reader = Scorer* (*)(FunctionCallInfo);

Scorer* Read(ScorerCache& cache, Datum model, const NullableDatum* row) {
  Scorer& scorer = cache.For(model);
  if (!scorer.IsBoundTo(cache.shape_identity)) scorer.Bind(cache.shape, cache.shape_identity);
  return scorer.ReadRow(row) ? &scorer : nullptr;
}

void DescribeRecord(HeapTupleHeader record, MemoryContext home, ScorerCache& cache) {
  const Oid type = HeapTupleHeaderGetTypeId(record);
  const int32 modifier = HeapTupleHeaderGetTypMod(record);
  // It also changes when the type is altered.
  const uint64_t identity = Call([&] { return assign_record_type_identifier(type, modifier); });
  if (identity == cache.shape_identity) return;
  cache.shape_identity = 0;
  Call([&] {
    TupleDesc shared = lookup_rowtype_tupdesc(type, modifier);
    if (cache.description != nullptr) FreeTupleDesc(std::exchange(cache.description, nullptr));
    MemoryContext outer = MemoryContextSwitchTo(home);
    cache.description = CreateTupleDescCopyConstr(shared);
    MemoryContextSwitchTo(outer);
    ReleaseTupleDesc(shared);
  });
  cache.shape = {.row_type = type, .origins = std::move(cache.shape.origins)};
  for (int a = 0; a < cache.description->natts; ++a) {
    const FormData_pg_attribute& column = *TupleDescAttr(cache.description, a);
    if (column.attisdropped) continue;
    cache.shape.names.emplace_back(NameStr(column.attname));
    cache.shape.types.push_back(column.atttypid);
  }
  cache.shape_identity = identity;
}

template <int at = 1>
Scorer* ReadRecord(FunctionCallInfo fcinfo) {
  ScorerCache& cache = ScorerCache::Of(fcinfo);
  HeapTupleHeader record = Call([&] { return PG_GETARG_HEAPTUPLEHEADER(at); });
  DescribeRecord(record, fcinfo->flinfo->fn_mcxt, cache);
  const NullableDatum* row = Call([&] {
    const int count = cache.description->natts;
    HeapTupleData tuple{.t_len = HeapTupleHeaderGetDatumLength(record), .t_data = record};
    Datum* values = palloc_array(Datum, count);
    bool* nulls = palloc_array(bool, count);
    heap_deform_tuple(&tuple, cache.description, values, nulls);
    NullableDatum* cells = palloc_array(NullableDatum, count);
    for (int a = 0, kept = 0; a < count; ++a) {
      if (!TupleDescAttr(cache.description, a)->attisdropped) cells[kept++] = {values[a], nulls[a]};
    }
    return cells;
  });
  return Read(cache, PG_GETARG_DATUM(0), row);
}

template <auto members_of, int at = 1>
Scorer* ReadJson(FunctionCallInfo fcinfo) {
  ScorerCache& cache = ScorerCache::Of(fcinfo);
  Scorer& scorer = cache.For(PG_GETARG_DATUM(0));
  return scorer.ReadJson(members_of(PG_GETARG_DATUM(at)), cache.shape) ? &scorer : nullptr;
}

void DescribeColumns(FunctionCallInfo fcinfo, int first, ScorerCache& cache) {
  const Arguments arguments(fcinfo);
  const auto texts = [&](const char* name) {
    return arguments.Texts(name).value_or(std::vector<std::string>());
  };
  cache.shape = {DatumGetObjectId(arguments.Get("row_type")), texts("names"), {}, texts("origins")};
  std::vector<Oid>& types = cache.shape.types;
  for (int i = first; i < PG_NARGS(); ++i)
    types.push_back(Call([&] { return get_fn_expr_argtype(fcinfo->flinfo, i); }));
  const bool is_whole =
      cache.shape.names.empty() && types.size() == 1 &&
      std::ranges::count(std::array<Oid, 4>{RECORDOID, JSONBOID, JSONOID, TEXTOID}, types[0]) > 0;
  if (get_fn_expr_variadic(fcinfo->flinfo) ||
      (!is_whole && cache.shape.names.size() != types.size())) {
    throw Error(ErrorKind::kInvalidParameter, "predict_columns needs one value for each name");
  }
  cache.whole = is_whole ? types[0] : InvalidOid;
  cache.shape_identity = is_whole ? 0 : 1;
}

template <int first>
Scorer* ReadColumns(FunctionCallInfo fcinfo) {
  if (PG_ARGISNULL(0)) return nullptr;
  ScorerCache& cache = ScorerCache::Of(fcinfo);
  if (cache.shape_identity == 0 && !OidIsValid(cache.whole)) DescribeColumns(fcinfo, first, cache);
  if (!OidIsValid(cache.whole)) return Read(cache, PG_GETARG_DATUM(0), fcinfo->args + first);
  if (PG_ARGISNULL(first)) return nullptr;
  if (cache.whole == RECORDOID) return ReadRecord<first>(fcinfo);
  return cache.whole == JSONBOID ? ReadJson<MembersOfJsonb, first>(fcinfo)
                                 : ReadJson<MembersOfText, first>(fcinfo);
}

// NaN if there is none.
double PredictionOf(const Scorer* scorer) {
  const double prediction = scorer != nullptr ? scorer->predictor.Predict(scorer->inputs) : NAN;
  if (std::isinf(prediction))
    throw Error(ErrorKind::kOutOfRange, "the prediction is too large for double precision");
  return prediction;
}

Datum Predict(FunctionCallInfo fcinfo, Reader read) {
  const double prediction = PredictionOf(read(fcinfo));
  if (std::isnan(prediction)) PG_RETURN_NULL();
  PG_RETURN_FLOAT8(prediction);
}

TupleDesc IntervalType(FunctionCallInfo fcinfo) {
  TupleDesc& kept = ScorerCache::Of(fcinfo).result;
  if (kept != nullptr) return kept;
  MemoryContext outer = MemoryContextSwitchTo(fcinfo->flinfo->fn_mcxt);
  kept = DescribeResult(fcinfo);
  MemoryContextSwitchTo(outer);
  return kept;
}

Datum PredictInterval(FunctionCallInfo fcinfo, Reader read, int level_argument = 2) {
  if (PG_ARGISNULL(0) || PG_ARGISNULL(level_argument) || PG_ARGISNULL(level_argument + 1))
    PG_RETURN_NULL();
  const double level = PG_GETARG_FLOAT8(level_argument);
  const double weight = PG_GETARG_FLOAT8(level_argument + 1);
  if (!(level > 0 && level < 1))
    throw Error(ErrorKind::kInvalidParameter, "level must lie between 0 and 1");
  if (!(weight > 0)) throw Error(ErrorKind::kInvalidParameter, "weight must be positive");
  Scorer* scorer = read(fcinfo);
  const double prediction = PredictionOf(scorer);
  TupleDesc result = IntervalType(fcinfo);
  if (std::isnan(prediction)) return RowDatum(result, {Cell(), Cell(), Cell()});
  if (scorer->model.IsPenalized() || scorer->model.ResidualDegrees() <= 0)
    return RowDatum(result, {prediction, Cell(), Cell()});

  if (scorer->last_level != level) {
    const auto degrees = static_cast<double>(scorer->model.ResidualDegrees());
    scorer->last_reach = -StudentQuantile((1 - level) / 2, degrees) *
                         std::sqrt(scorer->model.residual_squares / degrees);
    scorer->last_level = level;
  }
  const double reach =
      scorer->last_reach * std::sqrt(1 / weight + scorer->predictor.Leverage(scorer->inputs));
  return RowDatum(result, {prediction, prediction - reach, prediction + reach});
}

}  // namespace

UFL_SQL_FUNCTION(ufl_qa_predict_record) { return Predict(fcinfo, ReadRecord); }
UFL_SQL_FUNCTION(ufl_qa_predict_jsonb) { return Predict(fcinfo, ReadJson<MembersOfJsonb>); }
UFL_SQL_FUNCTION(ufl_qa_predict_text) { return Predict(fcinfo, ReadJson<MembersOfText>); }
UFL_SQL_FUNCTION(ufl_qa_predict_columns) { return Predict(fcinfo, ReadColumns<kLeadingArguments>); }

UFL_SQL_FUNCTION(ufl_qa_predict_interval_record) { return PredictInterval(fcinfo, ReadRecord); }
UFL_SQL_FUNCTION(ufl_qa_predict_interval_jsonb) {
  return PredictInterval(fcinfo, ReadJson<MembersOfJsonb>);
}
UFL_SQL_FUNCTION(ufl_qa_predict_interval_text) {
  return PredictInterval(fcinfo, ReadJson<MembersOfText>);
}
UFL_SQL_FUNCTION(ufl_qa_predict_interval_columns) {
  return PredictInterval(fcinfo, ReadColumns<kLeadingArguments + kIntervalOptions>,
                         kLeadingArguments);
}

}  // namespace ufl::pg

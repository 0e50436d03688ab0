// cofactor_agg. It gathers rows, and every so often has the engine add them to its matrix. Its
// state is the server's memory alone, so an error leaves nothing to free.

#include "core/regress/conditioning.h"
#include "core/regress/matrix_algebra.h"
#include "pg/backend/lists.h"
#include "pg/query/scan/tuple_batch.h"
#include "pg/sql/regression_values.h"

extern "C" {
#include <utils/datum.h>
#include <utils/typcache.h>
}

namespace ufl::pg {
namespace {

// Enough that the cost of starting the engine and of adding two matrices vanishes.
constexpr size_t kGatheredBytes = size_t{1} << 20;

struct State {
  MemoryContext home;
  MemoryContext rows_context;
  List* rows = NIL;  // All of one type.
  size_t bytes = 0;
  Datum matrix = 0;
};

class GatheredFeed final : public RowFeed {
 public:
  GatheredFeed(const List* rows, TupleDesc type, const Bitmapset* attributes)
      : rows_(rows), tuples_(Call([&] { return New(TupleBatch(type, attributes)); })) {}

  void Scan(FunctionRef<void(const DatumBatch&)> consume) override {
    for (int next = 0; next < list_length(rows_);) {
      consume(Call([&] {
        TupleBatch::Writer writer(*tuples_);
        const int end = Min(next + static_cast<int>(kBatchRows), list_length(rows_));
        while (next < end) writer.Add(Nth<HeapTupleHeaderData>(rows_, next++));
        writer.Finish();
        const size_t size = tuples_->size();
        return DatumBatch{size, tuples_->Deform()};
      }));
    }
  }

 private:
  const List* rows_;
  TupleBatch* tuples_;
};

CofactorMatrix SumRows(const List* rows) {
  const auto* first = Nth<HeapTupleHeaderData>(rows, 0);
  TupleDesc type = Call([&] {
    return lookup_rowtype_tupdesc_copy(HeapTupleHeaderGetTypeId(first),
                                       HeapTupleHeaderGetTypMod(first));
  });
  std::vector<SourceColumn> columns;
  std::vector<Place> places;
  InputQuery input{.kind = JoinKind::kInner};
  Bitmapset* attributes = nullptr;
  for (int a = 0; a < type->natts; ++a) {
    const FormData_pg_attribute& column = *TupleDescAttr(type, a);
    if (column.attisdropped) continue;
    places.push_back({0, columns.size()});
    columns.push_back({NameStr(column.attname), column.atttypid, column.attcollation});
    Call([&] {
      attributes = bms_add_member(attributes, a);
      input.values = lappend(input.values, makeVar(1, static_cast<AttrNumber>(columns.size()),
                                                   column.atttypid, -1, column.attcollation, 0));
    });
  }

  const CofactorRequest request(columns, {});
  GatheredFeed feed(rows, type, attributes);
  InputReader reader(input, type, feed, request.uses, {}, true);
  RowSource* const source = &reader;
  const auto name = [&](Place place, uint32_t code) {
    return reader.LevelText(place.position, code);
  };
  // The rows can't be read again, should the whole turn out to need precision.
  Attempt attempt = SumCofactors({{.name = "cofactor_agg"}}, {&source, 1}, request.SpecAt(places),
                                 {.precise = true}, name, kLevelOrder);
  return attempt.groups.Take(0).cofactors;
}

void AddMatrix(State* state, CofactorMatrix matrix) {
  if (state->matrix != 0)
    matrix = Combine(FromDatum<CofactorMatrix>(state->matrix), Sign::kPlus, matrix, kLevelOrder,
                     settings.max_terms);
  CheckMagnitudes(matrix);
  MemoryContext outer = MemoryContextSwitchTo(state->home);
  const Datum old = std::exchange(state->matrix, ToDatum(matrix));
  MemoryContextSwitchTo(outer);
  if (old != 0) pfree(DatumGetPointer(old));
}

State* Flushed(State* state) {
  if (state->rows == NIL) return state;
  const ScratchContext scratch;
  AddMatrix(state, SumRows(state->rows));
  MemoryContextReset(state->rows_context);
  state->rows = NIL;
  state->bytes = 0;
  return state;
}

State* GivenState(FunctionCallInfo fcinfo, int argument) {
  return As<State>(PG_GETARG_POINTER(argument));
}

// The first argument, or a new state.
State* OwnState(FunctionCallInfo fcinfo) {
  if (!PG_ARGISNULL(0)) return GivenState(fcinfo, 0);
  return Call([&] {
    MemoryContext home = nullptr;
    if (AggCheckCallContext(fcinfo, &home) == 0) {
      ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
              errmsg("cofactor_agg's step was called outside an aggregate"));
    }
    return new (MemoryContextAlloc(home, sizeof(State)))
        State{home, AllocSetContextCreate(home, "ufl_qa rows", ALLOCSET_START_SMALL_SIZES)};
  });
}

Datum Unchanged(FunctionCallInfo fcinfo) {
  fcinfo->isnull = PG_ARGISNULL(0);
  return PG_GETARG_DATUM(0);
}

}  // namespace

UFL_SQL_FUNCTION(ufl_qa_cofactor_agg_step) {
  if (PG_ARGISNULL(1)) return Unchanged(fcinfo);
  State* state = OwnState(fcinfo);
  HeapTupleHeader row = Call([&] { return PG_GETARG_HEAPTUPLEHEADER(1); });
  if (state->rows != NIL) {
    const auto* first = Nth<HeapTupleHeaderData>(state->rows, 0);
    if (state->bytes > kGatheredBytes ||
        HeapTupleHeaderGetTypeId(first) != HeapTupleHeaderGetTypeId(row) ||
        HeapTupleHeaderGetTypMod(first) != HeapTupleHeaderGetTypMod(row)) {
      Flushed(state);
    }
  }
  Call([&] {
    MemoryContext outer = MemoryContextSwitchTo(state->rows_context);
    state->rows = lappend(state->rows, DatumGetPointer(datumCopy(PointerGetDatum(row), false, -1)));
    MemoryContextSwitchTo(outer);
  });
  state->bytes += VARSIZE(row);
  return PointerGetDatum(state);
}

UFL_SQL_FUNCTION(ufl_qa_cofactor_agg_combine) {
  if (PG_ARGISNULL(1)) return Unchanged(fcinfo);
  State* state = OwnState(fcinfo);
  AddMatrix(state, FromDatum<CofactorMatrix>(Flushed(GivenState(fcinfo, 1))->matrix));
  return PointerGetDatum(state);
}

UFL_SQL_FUNCTION(ufl_qa_cofactor_agg_result) {
  return TextDatum(BytesOf(Flushed(GivenState(fcinfo, 0))->matrix));
}

UFL_SQL_FUNCTION(ufl_qa_cofactor_agg_deserialize) {
  const Datum matrix = TextDatum(BytesOf(PG_GETARG_DATUM(0)));
  return Call([&] { return PointerGetDatum(New(State{.matrix = matrix})); });
}

}  // namespace ufl::pg

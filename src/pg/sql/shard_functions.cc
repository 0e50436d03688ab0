// What a coordinator calls on a shard. Anyone may call these: they take SQL, which they run with
// the caller's rights, and they trust no byte of the rest.

#include <cmath>
#include <utility>

#include "core/regress/value_fields.h"
#include "core/regress/value_format.h"
#include "pg/backend/values.h"
#include "pg/query/cofactors/job.h"
#include "pg/query/cofactors/packed_options.h"
#include "pg/query/shards/digest.h"
#include "pg/query/shards/portable.h"
#include "pg/query/shards/shipment.h"

extern "C" {
#include <funcapi.h>
#include <utils/array.h>
#include <utils/guc.h>

PGDLLEXPORT Datum ufl_qa_count_detail(PG_FUNCTION_ARGS);
}

namespace ufl::pg {
namespace {

// The shipments of the call that is running, for shard_rows() in its source.
class Deliveries {
 public:
  explicit Deliveries(const Arguments& arguments) {
    const Datum array = arguments.Get("shipments");
    Call([&] {
      deconstruct_array(DatumGetArrayTypeP(array), TEXTOID, -1, false, TYPALIGN_INT, &texts_,
                        nullptr, &count_);
    });
    outer_ = std::exchange(current_, this);
  }
  ~Deliveries() { current_ = outer_; }
  Deliveries(const Deliveries&) = delete;
  Deliveries& operator=(const Deliveries&) = delete;

  static Datum Text(int number) {
    if (current_ == nullptr || number < 0 || number >= current_->count_)
      throw Error(ErrorKind::kInvalidParameter, "there is no such shipment");
    return current_->texts_[number];
  }

 private:
  static inline const Deliveries* current_ = nullptr;
  const Deliveries* outer_ = nullptr;
  Datum* texts_ = nullptr;
  int count_ = 0;
};

}  // namespace

// One number covers the stored values and all that these functions take and return.
UFL_SQL_FUNCTION(ufl_qa_shard_format) { return Int32GetDatum(kFormatVersion); }

UFL_SQL_FUNCTION(ufl_qa_shard_describe) {
  const Statement statement = ParseStatement(Arguments(fcinfo).Text("query"));
  const double estimate = Plan(statement.query, statement.text, 0)->planTree->plan_rows;
  ResultRows rows(fcinfo);
  rows.Add({std::to_string(std::llround(std::min(estimate, 1e18)))});
  for (const std::string& name : TypeNames(statement.query->targetList)) rows.Add({name});
  return 0;
}

UFL_SQL_FUNCTION(ufl_qa_shard_digest) {
  const std::optional<std::string> digest = DigestOf(Arguments(fcinfo).Text("query"));
  if (!digest) PG_RETURN_NULL();
  return TextDatum(*digest);
}

UFL_SQL_FUNCTION(ufl_qa_shard_rows) {
  const Datum text = Deliveries::Text(PG_GETARG_INT32(0));
  const ResultRows rows(fcinfo);
  const auto* result = As<ReturnSetInfo>(fcinfo->resultinfo);
  const ScratchContext scratch;
  TupleTableSlot* slot = Call([&] { return MakeTupleTableSlot(result->setDesc, &TTSOpsVirtual); });
  Array<char> bytes;
  FromBase64(BytesOf(text), bytes);
  Unpack({bytes.data(), bytes.size()}, slot,
         [&] { tuplestore_puttupleslot(result->setResult, slot); });
  return 0;
}

UFL_SQL_FUNCTION(ufl_qa_shard_sums) {
  const Arguments arguments(fcinfo);
  const Deliveries deliveries(arguments);
  // The function's SET clause undoes this.
  const std::string max_terms = std::to_string(DatumGetInt32(arguments.Get("max_terms")));
  Call([&] {
    set_config_option("ufl_qa.max_terms", max_terms.c_str(), PGC_USERSET, PGC_S_SESSION,
                      GUC_ACTION_SAVE, true, 0, false);
  });
  const Care care{DatumGetBool(arguments.Get("precise")), DatumGetBool(arguments.Get("reduced"))};
  Attempt attempt;
  {
    const ScratchContext scratch;
    WithJob(ParseStatement(arguments.Text("source")),
            UnpackOptions(arguments.Texts("options").value_or(std::vector<std::string>())),
            [&](CofactorJob& job) { attempt = job.SumOnce(care); });
  }
  ResultRows rows(fcinfo);
  ToBase64(Format<Attempt>::ToBytes(attempt),
           [&](std::string_view piece) { rows.Add({Cell::Of(TextDatum(piece))}); });
  return 0;
}

// It has the arguments and the result of count_detail too.
UFL_SQL_FUNCTION(ufl_qa_shard_count) {
  const Deliveries deliveries((Arguments(fcinfo)));
  return Call([&] { return ufl_qa_count_detail(fcinfo); });
}

}  // namespace ufl::pg

#include "pg/query/shards/questions.h"

#include <charconv>

#include "core/regress/value_fields.h"
#include "pg/backend/foreign_scans.h"
#include "pg/backend/lists.h"
#include "pg/backend/values.h"
#include "pg/query/shards/blame.h"

extern "C" {
#include <catalog/pg_collation.h>
#include <mb/pg_wchar.h>
}

namespace ufl::pg {
namespace {

// postgres_fdw leaves only pg_catalog in the remote search path.
constexpr const char* kGreeting = R"(SELECT CASE
  WHEN NOT EXISTS (SELECT 1 FROM pg_extension WHERE extname = 'ufl_qa') THEN 'absent'
  WHEN EXISTS (SELECT 1 FROM pg_proc p JOIN pg_namespace n ON n.oid = p.pronamespace
    WHERE n.nspname = 'ufl_qa' AND p.proname LIKE 'shard%'
      AND NOT (has_schema_privilege(n.oid, 'USAGE') AND has_function_privilege(p.oid, 'EXECUTE')))
  THEN 'denied' ELSE current_setting('server_encoding') END)";

constexpr int kMeanwhile = -1;

// The functions down to PlanFor() may longjmp.

List* Outputs(int number, Expr* text) {
  Const* tag =
      makeConst(INT4OID, -1, InvalidOid, sizeof(int32), Int32GetDatum(number), false, true);
  return lappend(lappend(NIL, makeTargetEntry(As<Expr>(tag), 1, nullptr, false)),
                 makeTargetEntry(text, 2, nullptr, false));
}

// Without a table of its own, as the scan of a join is.
ForeignScan* ScanFor(const Question& question, int number) {
  ForeignScan* scan = New(*As<ForeignScan>(question.part->plan));
  auto* text = As<Expr>(makeVar(INDEX_VAR, 1, TEXTOID, -1, DEFAULT_COLLATION_OID, 0));
  scan->scan = {};
  NodeSetTag(scan, T_ForeignScan);
  scan->scan.plan.async_capable = true;
  scan->scan.plan.targetlist = Outputs(number, text);
  auto* column = As<Expr>(makeNullConst(TEXTOID, -1, DEFAULT_COLLATION_OID));
  scan->fdw_scan_tlist = lappend(NIL, makeTargetEntry(column, 1, nullptr, false));
  scan->fdw_recheck_quals = scan->fdw_exprs = NIL;
  scan->fsSystemCol = false;
  for (const Datum value : question.texts) {
    scan->fdw_exprs = lappend(
        scan->fdw_exprs, makeConst(TEXTOID, -1, DEFAULT_COLLATION_OID, -1, value, false, false));
  }
  SetRemoteSql(scan, question.sql.c_str());
  return scan;
}

// An Append sends its asynchronous scans on their way before it runs any other node.
PlannedStmt* PlanFor(const PlannedStmt* plan, std::span<const Question> questions) {
  Result* signal = makeNode(Result);
  signal->plan.targetlist =
      Outputs(kMeanwhile, As<Expr>(makeNullConst(TEXTOID, -1, DEFAULT_COLLATION_OID)));
  List* nodes = lappend(NIL, signal);
  for (const Question& question : questions)
    nodes = lappend(nodes, ScanFor(question, list_length(nodes) - 1));
  PlannedStmt* asking = WithAppended(plan, nodes);
  asking->subplans = NIL;
  asking->jitFlags = 0;
  asking->parallelModeNeeded = false;
  return asking;
}

Answer AskOne(const PlannedStmt* plan, const Part& part, const char* sql) {
  const Question question{&part, sql};
  try {
    return Ask(plan, {&question, 1}).front();
  } catch (const ServerError& error) {
    // Connecting comes before there is a scan to watch.
    BlameShard(error, part.shard.name);
    throw;
  }
}

}  // namespace

std::vector<Answer> Ask(const PlannedStmt* plan, std::span<const Question> questions,
                        FunctionRef<void()> meanwhile) {
  std::vector<Answer> answers(questions.size());
  std::vector<MemoryCharge> charges;
  MemoryContext context = CurrentMemoryContext;
  Execute(Call([&] { return PlanFor(plan, questions); }), "", nullptr, [&](TupleTableSlot* row) {
    Call([&] { slot_getallattrs(row); });
    const int number = DatumGetInt32(row->tts_values[0]);
    if (!row->tts_isnull[1]) {
      charges.emplace_back(answers[number].emplace_back(BytesOf(row->tts_values[1])).size());
    }
    if (number != kMeanwhile) return;
    MemoryContext executors = MemoryContextSwitchTo(context);
    meanwhile();
    MemoryContextSwitchTo(executors);
  });
  return answers;
}

std::vector<Answer> Ask(const PlannedStmt* plan, std::span<const Question> questions) {
  return Ask(plan, questions, [] {});
}

std::string Greet(const PlannedStmt* plan, const Part& part) {
  const Answer state = AskOne(plan, part, kGreeting);
  if (state == Answer{"absent"}) return "it does not have the extension ufl_qa";
  if (state == Answer{"denied"}) return "the mapped user may not call the functions of ufl_qa";
  const int64_t format = CountIn(AskOne(plan, part, "SELECT ufl_qa.shard_format()"), part.shard);
  if (format != kFormatVersion) {
    throw Error(ErrorKind::kNotSupported,
                "shard " + Quoted(part.shard.name) + " has another format version of ufl_qa",
                "Its format is version " + std::to_string(format) + ", and this server's is " +
                    std::to_string(kFormatVersion) + ".",
                "Install the same release on both, or set ufl_qa.enable_shards to off.");
  }
  return state == Answer{GetDatabaseEncodingName()} ? "" : "its database has another encoding";
}

void RefuseAnswer(const Shard& shard) {
  throw Error(ErrorKind::kDamagedValue, "shard " + Quoted(shard.name) + " gave a damaged answer");
}

int64_t CountIn(const Answer& answer, const Shard& shard) {
  int64_t count = -1;
  if (answer.size() == 1)
    std::from_chars(answer[0].data(), answer[0].data() + answer[0].size(), count);
  if (count < 0) RefuseAnswer(shard);
  return count;
}

}  // namespace ufl::pg

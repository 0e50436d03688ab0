#include "pg/query/statement.h"

#include <string_view>
#include <utility>

#include "pg/backend/boundary.h"
#include "pg/backend/lists.h"
#include "pg/backend/search_path.h"
#include "pg/backend/versions.h"
#include "pg/query/shards/blame.h"

extern "C" {
#include <access/xact.h>
#include <executor/executor.h>
#include <parser/parser.h>
#include <tcop/tcopprot.h>
#include <utils/snapmgr.h>
}

namespace ufl::pg {
namespace {

constexpr std::string_view kSelectFrom = "SELECT * FROM ";

// Makes an error point into the user's text, not into the statement that called us.
void PointIntoText(void* text) {
  const int position = geterrposition();
  if (position <= 0) return;
  errposition(0);
  internalerrposition(position);
  internalerrquery(static_cast<const char*>(text));
}

template <class Body>
auto CallOnText(const char* text, const Body& body) {
  return Call([&] {
    ErrorContextCallback callback{error_context_stack, PointIntoText, const_cast<char*>(text)};
    error_context_stack = &callback;
    const auto result = body();
    error_context_stack = callback.previous;
    return result;
  });
}

List* ParseRaw(const char* text) {
  return CallOnText(text, [&] { return raw_parser(text, RAW_PARSE_DEFAULT); });
}

// The position of the first syntax error, or 0. The grammar takes no resource that would need a
// rollback.
int TryParse(const char* text, List** statements) {
  try {
    *statements = ParseRaw(text);
    return 0;
  } catch (const ServerError& error) {
    if (error.data->sqlerrcode != ERRCODE_SYNTAX_ERROR) throw;
    return Max(error.data->internalpos, 1);
  }
}

// Reads the text as a statement, else as what follows FROM. Where it is neither, the reading that
// got further gives the error.
List* ParseEitherForm(const std::string& given, const char** text) {
  const char* whole = Call([&] { return pstrdup(given.c_str()); });
  const char* completed = Call([&] { return psprintf("%s%s", kSelectFrom.data(), whole); });
  List* statements = NIL;
  *text = whole;
  const int failed_at = TryParse(whole, &statements);
  // A table may be named like a command of one word, such as "cluster".
  const bool one_word = !given.empty() && given.find_first_of(" \t\r\n;(\"") == std::string::npos;
  if (failed_at == 0 && !one_word) return statements;

  const int completed_failed_at = TryParse(completed, &statements);
  if (completed_failed_at == 0 ||
      completed_failed_at - static_cast<int>(kSelectFrom.size()) > failed_at) {
    *text = completed;
  }
  return completed_failed_at == 0 ? statements : ParseRaw(*text);
}

[[noreturn]] void Refuse(const std::string& reason) {
  throw Error(ErrorKind::kInvalidParameter, "the query must be one read-only SELECT", reason);
}

// Whether `test` holds for the query or for one nested in it.
bool AnyQuery(Query* query, bool (*test)(Query*)) {
  return Call([&] {
    return AnyNode(query, [&](Node* node) { return IsA(node, Query) && test(As<Query>(node)); });
  });
}

struct Receiver {
  DestReceiver base;
  FunctionRef<void(TupleTableSlot*)> receive;
  // One of our own ends the run in good order, so that those who catch it still know its kind.
  std::optional<Error>* error;

  static bool Receive(TupleTableSlot* slot, DestReceiver* base) {
    const auto* self = reinterpret_cast<Receiver*>(base);
    return Enter([&] {
      try {
        self->receive(slot);
      } catch (const Error& error) {
        *self->error = error;
      }
      return !self->error->has_value();
    });
  }
};

}  // namespace

Statement ParseStatement(const std::string& text, Parameters parameters) {
  Statement statement{};
  List* parsed = ParseEitherForm(text, &statement.text);
  if (parsed == NIL) Refuse("It is empty.");
  if (list_length(parsed) > 1) Refuse("It holds several statements.");
  auto* raw = linitial_node(RawStmt, parsed);
  if (!IsA(raw->stmt, SelectStmt)) Refuse("It is another kind of statement.");

  List* queries = CallOnText(statement.text, [&] {
    if (parameters == Parameters::kRefused) {
      return pg_analyze_and_rewrite_fixedparams(raw, statement.text, nullptr, 0, nullptr);
    }
    return pg_analyze_and_rewrite_varparams(raw, statement.text, &statement.parameter_types,
                                            &statement.parameter_count, nullptr);
  });
  statement.query = linitial_node(Query, queries);
  if (statement.query->commandType != CMD_SELECT) Refuse("SELECT INTO makes a table.");
  if (statement.query->hasModifyingCTE) Refuse("Its WITH clause changes data.");
  if (AnyQuery(statement.query, [](Query* query) { return query->rowMarks != NIL; })) {
    Refuse("FOR UPDATE and FOR SHARE lock rows.");
  }
  AnyQuery(statement.query, [](Query* query) {
    CheckPrivileges(query);
    return false;
  });
  return statement;
}

Statement ParseGenerated(const std::string& text) {
  const int nesting = Call([] { return UseBuiltInSearchPath(); });
  const Statement statement = ParseStatement(text);
  Call([&] { AtEOXact_GUC(true, nesting); });
  return statement;
}

void ReadOnly(FunctionRef<void()> body) {
  struct Restore {
    bool was_read_only = std::exchange(XactReadOnly, true);
    ~Restore() { XactReadOnly = was_read_only; }
  } restore;
  // After an error, the rollback drops the snapshot.
  Call([] { PushActiveSnapshot(GetTransactionSnapshot()); });
  body();
  Call([] { PopActiveSnapshot(); });
}

PlannedStmt* Plan(const Query* query, const char* text, int options, ParamListInfo parameters) {
  PlannedStmt* plan = Call([&] { return pg_plan_query(Copy(query), text, options, parameters); });
  RequirePrivileges(plan);
  return plan;
}

void RequirePrivileges(const PlannedStmt* plan) {
  Call([&] { CheckPrivileges(plan); });
}

void Execute(PlannedStmt* plan, const char* text, ParamListInfo parameters,
             FunctionRef<void(TupleTableSlot*)> receive) {
  std::optional<Error> error;
  Receiver receiver{*None_Receiver, receive, &error};
  receiver.base.receiveSlot = Receiver::Receive;
  List* shards = NIL;
  try {
    Call([&] {
      QueryDesc* run = CreateQueryDesc(plan, text, GetActiveSnapshot(), InvalidSnapshot,
                                       &receiver.base, parameters, nullptr, 0);
      ExecutorStart(run, 0);
      shards = WatchShards(run->planstate);
      RunToEnd(run);
      ExecutorFinish(run);
      ExecutorEnd(run);
      FreeQueryDesc(run);
    });
  } catch (const ServerError& failure) {
    BlameShards(failure, shards);
    throw;
  }
  if (error) throw Error(*error);
}

int64_t ExecuteCount(PlannedStmt* plan, const char* text, ParamListInfo parameters) {
  int64_t rows = 0;
  Execute(plan, text, parameters, [&](TupleTableSlot* row) {
    bool is_null = false;
    rows = DatumGetInt64(Call([&] { return slot_getattr(row, 1, &is_null); }));
  });
  return rows;
}

}  // namespace ufl::pg

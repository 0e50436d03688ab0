#include "pg/backend/boundary.h"

#include <array>
#include <new>
#include <string_view>

#include "core/base/interrupt.h"
#include "pg/backend/recovery_conflict.h"

extern "C" {
#include <access/xact.h>
#include <mb/pg_wchar.h>
#include <utils/resowner.h>
}

namespace ufl::pg {
namespace {

int SqlState(ErrorKind kind) {
  switch (kind) {
    case ErrorKind::kInvalidParameter:
      return ERRCODE_INVALID_PARAMETER_VALUE;
    case ErrorKind::kUndefinedColumn:
      return ERRCODE_UNDEFINED_COLUMN;
    case ErrorKind::kAmbiguousColumn:
      return ERRCODE_AMBIGUOUS_COLUMN;
    case ErrorKind::kWrongType:
      return ERRCODE_DATATYPE_MISMATCH;
    case ErrorKind::kBadData:
    case ErrorKind::kNoData:
      return ERRCODE_DATA_EXCEPTION;
    case ErrorKind::kOutOfRange:
      return ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE;
    case ErrorKind::kDamagedValue:
      return ERRCODE_INVALID_TEXT_REPRESENTATION;
    case ErrorKind::kLimitExceeded:
    case ErrorKind::kMemoryLimit:
      return ERRCODE_CONFIGURATION_LIMIT_EXCEEDED;
    case ErrorKind::kNotSupported:
      return ERRCODE_FEATURE_NOT_SUPPORTED;
    case ErrorKind::kInternal:
      break;
  }
  return ERRCODE_INTERNAL_ERROR;
}

void Emit(int level, int sql_state, const char* message, const char* detail, const char* hint) {
  ereport(level, (errcode(sql_state), errmsg_internal("%s", message),
                  *detail != '\0' ? errdetail_internal("%s", detail) : 0,
                  *hint != '\0' ? errhint("%s", hint) : 0));
}

// An exception's words, kept where raising them needs no allocation and no destructor.
struct Failure {
  using Text = std::array<char, 2048>;

  static void Keep(std::string_view words, Text& text) {
    const int length = pg_mbcliplen(words.data(), static_cast<int>(words.size()), sizeof text - 1);
    text[words.copy(text.data(), length)] = '\0';
  }

  void Set(int state, std::string_view new_message, std::string_view new_detail = "",
           std::string_view new_hint = "") {
    sql_state = state;
    Keep(new_message, message);
    Keep(new_detail, detail);
    Keep(new_hint, hint);
  }

  int sql_state = 0;
  Text message{};
  Text detail{};
  Text hint{};
};

// Outlives the contexts that unwinding and rolling back delete. It holds one error at a time.
MemoryContext FreshErrorCarrier() {
  static MemoryContext carrier = nullptr;
  if (carrier == nullptr) {
    carrier = AllocSetContextCreate(TopMemoryContext, "ufl_qa error", ALLOCSET_SMALL_SIZES);
  }
  MemoryContextReset(carrier);
  return carrier;
}

// An error in copying would jump over the caller's destructors, so without room only the code is
// kept.
ErrorData* CopyOfError() {
  static ErrorData bare;
  bare = {.elevel = ERROR,
          .output_to_server = true,
          .output_to_client = true,
          .sqlerrcode = geterrcode(),
          .message = const_cast<char*>("out of memory")};
  ErrorData* volatile copy = &bare;
  PG_TRY();
  {
    MemoryContextSwitchTo(FreshErrorCarrier());
    copy = CopyErrorData();
  }
  PG_CATCH();
  {}
  PG_END_TRY();
  return copy;
}

// An exception must not pass through PG_TRY, so one that strays here waits until after it.
[[gnu::noinline]] void RunHoldingException(FunctionRef<void()> body, std::exception_ptr& held) {
  try {
    body();
  } catch (...) {
    held = std::current_exception();
  }
}

}  // namespace

bool ServerError::IsInterruption() const {
  // A subtransaction failed to begin or to end, and only the server's own abort mends that.
  if (!IsTransactionState()) return true;
  const int category = ERRCODE_TO_CATEGORY(data->sqlerrcode);
  return category == ERRCODE_OPERATOR_INTERVENTION || category == ERRCODE_TRANSACTION_ROLLBACK ||
         category == ERRCODE_CONNECTION_EXCEPTION;
}

void RunInServer(FunctionRef<void()> body) {
  MemoryContext context = CurrentMemoryContext;
  ErrorData* volatile error = nullptr;
  std::exception_ptr held;
  PG_TRY();
  { RunHoldingException(body, held); }
  PG_CATCH();
  {
    error = CopyOfError();
    FlushErrorState();
    MemoryContextSwitchTo(context);
  }
  PG_END_TRY();
  if (error != nullptr) throw ServerError(error);
  if (held) std::rethrow_exception(held);
}

void RunInCpp(FunctionRef<void()> body) {
  static Failure failure;
  ErrorData* server_error = nullptr;
  try {
    body();
    return;
  } catch (const ServerError& error) {
    server_error = error.data;
  } catch (const Error& error) {
    failure.Set(SqlState(error.kind), error.message, error.detail, error.hint);
  } catch (const std::bad_alloc&) {
    failure.Set(ERRCODE_OUT_OF_MEMORY, "out of memory");
  } catch (const std::exception& error) {
    failure.Set(ERRCODE_INTERNAL_ERROR, error.what());
  }
  if (server_error != nullptr) ReThrowError(server_error);
  Emit(ERROR, failure.sql_state, failure.message.data(), failure.detail.data(),
       failure.hint.data());
}

void InSubtransaction(FunctionRef<void()> body) {
  MemoryContext context = CurrentMemoryContext;
  ResourceOwner owner = CurrentResourceOwner;
  const auto finish = [&](void (*end)()) {
    Call([&] { end(); });
    MemoryContextSwitchTo(context);
    CurrentResourceOwner = owner;
  };
  DeferRecoveryConflicts([&] {
    Call([] { BeginInternalSubTransaction(nullptr); });
    MemoryContextSwitchTo(context);
    try {
      body();
    } catch (...) {
      finish(RollbackAndReleaseCurrentSubTransaction);
      throw;
    }
    finish(ReleaseCurrentSubTransaction);
  });
}

void Report(int level, const std::string& message, const std::string& detail,
            const std::string& hint) {
  const int sql_state = level >= WARNING ? ERRCODE_WARNING : ERRCODE_SUCCESSFUL_COMPLETION;
  Call([&] { Emit(level, sql_state, message.c_str(), detail.c_str(), hint.c_str()); });
}

void InstallPollHook() {
  poll_hook = [] {
    if (INTERRUPTS_PENDING_CONDITION()) Call([] { ProcessInterrupts(); });
  };
}

ScratchContext::ScratchContext()
    : context_(Call([] {
        return AllocSetContextCreate(CurrentMemoryContext, "ufl_qa call", ALLOCSET_DEFAULT_SIZES);
      })) {
  MemoryContextSwitchTo(context_);
}

ScratchContext::~ScratchContext() {
  MemoryContextSwitchTo(outer_);
  // The rollback after an error may still need what lives here; it goes with its parent.
  if (std::uncaught_exceptions() == exceptions_) MemoryContextDelete(context_);
}

}  // namespace ufl::pg

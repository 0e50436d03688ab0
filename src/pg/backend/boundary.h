#pragma once

// The only crossings between C++ exceptions and the server's longjmp. A function either may
// longjmp, and then holds nothing with a destructor, or may throw; never both.

#include <exception>
#include <optional>
#include <string>
#include <type_traits>

#include "core/base/error.h"
#include "core/base/function_ref.h"
#include "core/base/memory.h"
#include "pg/backend/server.h"
#include "pg/backend/settings.h"

namespace ufl::pg {

// An error of the server on its way through C++. `data` lasts until the server's next error.
// Only a rollback makes the backend whole again, so catch one only around InSubtransaction, and
// leave the server's resources alone while one unwinds the stack: the rollback frees them.
struct ServerError : std::exception {
  explicit ServerError(ErrorData* data) : data(data) {}
  [[nodiscard]] const char* what() const noexcept override { return data->message; }
  // A cancel, a timeout, a deadlock, a conflict or a lost shard, which must reach the client.
  [[nodiscard]] bool IsInterruption() const;

  ErrorData* data;
};

void RunInServer(FunctionRef<void()> body);
void RunInCpp(FunctionRef<void()> body);

template <class Body>
auto ResultThrough(void (*crossing)(FunctionRef<void()>), const Body& body) {
  using Result = std::invoke_result_t<Body>;
  if constexpr (std::is_void_v<Result>) {
    crossing(body);
  } else {
    static_assert(std::is_trivially_destructible_v<Result>, "a longjmp would skip its destructor");
    Result result{};
    crossing([&] { result = body(); });
    return result;
  }
}

// From C++, runs code that may longjmp. Its error is thrown as a ServerError.
template <class Body>
auto Call(const Body& body) {
  return ResultThrough(RunInServer, body);
}

// From the server, runs code that may throw. Its exception is raised as an error.
template <class Body>
auto Enter(const Body& body) {
  return ResultThrough(RunInCpp, body);
}

// Runs C++ in a subtransaction. If it throws, that is rolled back and the exception goes on, now
// safe to catch.
void InSubtransaction(FunctionRef<void()> body);

// Sends a NOTICE or a WARNING from C++.
void Report(int level, const std::string& message, const std::string& detail = "",
            const std::string& hint = "");

// Makes the core's Poll() answer to cancels.
void InstallPollHook();

// A memory context that is current for as long as this lives, and is deleted with it.
class ScratchContext {
 public:
  ScratchContext();
  ~ScratchContext();
  ScratchContext(const ScratchContext&) = delete;
  ScratchContext& operator=(const ScratchContext&) = delete;

  [[nodiscard]] MemoryContext outer() const { return outer_; }

 private:
  MemoryContext outer_ = CurrentMemoryContext;
  MemoryContext context_;
  int exceptions_ = std::uncaught_exceptions();
};

}  // namespace ufl::pg

// Defines an SQL function whose body is C++, held to ufl_qa.memory_limit.
#define UFL_SQL_FUNCTION(name)                             \
  static Datum name##_body(FunctionCallInfo fcinfo);       \
  extern "C" {                                             \
  PGDLLEXPORT Datum name(PG_FUNCTION_ARGS);                \
  PG_FUNCTION_INFO_V1(name);                               \
  Datum name(PG_FUNCTION_ARGS) {                           \
    return ufl::pg::Enter([&] {                            \
      ufl::MemoryLimit limit(ufl::pg::MemoryLimitBytes()); \
      return name##_body(fcinfo);                          \
    });                                                    \
  }                                                        \
  }                                                        \
  static Datum name##_body([[maybe_unused]] FunctionCallInfo fcinfo)

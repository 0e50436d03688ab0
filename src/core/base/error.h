#pragma once

#include <cstdint>
#include <exception>
#include <string>
#include <string_view>
#include <utility>

namespace ufl {

// The server layer gives each kind its SQLSTATE.
enum class ErrorKind : uint8_t {
  kInvalidParameter,
  kUndefinedColumn,
  kAmbiguousColumn,
  kWrongType,
  kBadData,
  kNoData,
  kOutOfRange,
  kDamagedValue,
  kLimitExceeded,
  kMemoryLimit,
  kNotSupported,
  kInternal,
};

// Worded as the server words its own: a message in lower case, a detail and a hint as sentences.
struct Error : std::exception {
  Error(ErrorKind kind, std::string message, std::string detail = "", std::string hint = "")
      : kind(kind), message(std::move(message)), detail(std::move(detail)), hint(std::move(hint)) {}

  [[nodiscard]] const char* what() const noexcept override { return message.c_str(); }

  ErrorKind kind;
  std::string message;
  std::string detail;
  std::string hint;
};

// A name as messages show it.
[[nodiscard]] inline std::string Quoted(std::string_view name) {
  return std::string("\"").append(name).append("\"");
}

}  // namespace ufl

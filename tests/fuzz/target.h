#pragma once

#include <cstdlib>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/error.h"

namespace ufl {

// Reads some bytes, and uses what it read as the server would. An Error is a proper answer.
struct FuzzTarget {
  void (*run)(std::string_view input);
  std::vector<std::string> (*seeds)();
};

inline std::map<std::string, FuzzTarget>& FuzzTargets() {
  static std::map<std::string, FuzzTarget> targets;
  return targets;
}

inline bool AddFuzzTarget(const char* name, FuzzTarget target) noexcept {
  return FuzzTargets().emplace(name, target).second;
}

inline void Expect(bool holds) {
  if (!holds) std::abort();
}

// So that one refusal does not hide the uses that follow it.
template <class Body>
void AllowingErrors(const Body& body) {
  try {
    body();
  } catch (const Error&) {
    return;
  }
}

}  // namespace ufl

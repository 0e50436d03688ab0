#pragma once

#include <cstddef>

namespace ufl::pg {

// Under kEnableAll the planner also uses the models of tables with planner => false.
enum Enable : int { kEnableOff, kEnableOn, kEnableAll };  // NOLINT(performance-enum-size)

struct Settings {
  int memory_limit_kb = 1024 * 1024;
  int max_terms = 2000;
  bool precise_matrices = true;
  bool enable_shards = true;
  int enable = kEnableOn;
  bool enable_joins = true;
  char* workload = nullptr;
  bool observe = false;
  int cache_size_kb = 64 * 1024;
};

inline Settings settings;

[[nodiscard]] inline size_t MemoryLimitBytes() {
  return static_cast<size_t>(settings.memory_limit_kb) * 1024;
}

// May longjmp.
void DefineSettings();

}  // namespace ufl::pg

#include "pg/backend/settings.h"

#include <array>

#include "pg/backend/server.h"

extern "C" {
#include <utils/guc.h>
#include <utils/plancache.h>
}

namespace ufl::pg {
namespace {

// Planning a learned table loads the library, and that can happen inside a parallel query.
constexpr int kLoadAnywhere = GUC_ALLOW_IN_PARALLEL;

// Those after the first three are a boolean's other spellings, which the server does not list.
constexpr auto kEnableNames = std::to_array<config_enum_entry>({{"off", kEnableOff, false},
                                                                {"on", kEnableOn, false},
                                                                {"all", kEnableAll, false},
                                                                {"false", kEnableOff, true},
                                                                {"true", kEnableOn, true},
                                                                {"no", kEnableOff, true},
                                                                {"yes", kEnableOn, true},
                                                                {"0", kEnableOff, true},
                                                                {"1", kEnableOn, true},
                                                                {}});

void DefineInteger(const char* name, const char* description, int* value, int least, int most,
                   int unit = 0) {
  DefineCustomIntVariable(name, description, nullptr, value, *value, least, most, PGC_USERSET,
                          kLoadAnywhere | unit, nullptr, nullptr, nullptr);
}

}  // namespace

void DefineSettings() {
  DefineInteger("ufl_qa.memory_limit", "Memory that one call may use.", &settings.memory_limit_kb,
                1024, MAX_KILOBYTES, GUC_UNIT_KB);
  DefineInteger("ufl_qa.max_terms", "Terms that one regression may have.", &settings.max_terms, 1,
                20000);
  DefineCustomBoolVariable("ufl_qa.precise_matrices",
                           "Sums matrices with the digits that a later subtraction may need.",
                           nullptr, &settings.precise_matrices, settings.precise_matrices,
                           PGC_USERSET, kLoadAnywhere, nullptr, nullptr, nullptr);
  DefineCustomBoolVariable("ufl_qa.enable_shards", "Lets foreign servers sum their own rows.",
                           nullptr, &settings.enable_shards, settings.enable_shards, PGC_USERSET,
                           kLoadAnywhere, nullptr, nullptr, nullptr);
  DefineInteger("ufl_qa.cache_size", "Memory in which one backend keeps learned models.",
                &settings.cache_size_kb, 0, MAX_KILOBYTES, GUC_UNIT_KB);
  // A cached plan would outlive the switch.
  DefineCustomEnumVariable(
      "ufl_qa.enable", "Lets the planner use learned estimates.", nullptr, &settings.enable,
      settings.enable, kEnableNames.data(), PGC_USERSET, kLoadAnywhere | GUC_EXPLAIN, nullptr,
      [](int enable, void*) {
        if (enable != settings.enable) ResetPlanCache();
      },
      nullptr);
  DefineCustomBoolVariable(
      "ufl_qa.enable_joins", "Lets the planner use learned estimates of joins.", nullptr,
      &settings.enable_joins, settings.enable_joins, PGC_USERSET, kLoadAnywhere | GUC_EXPLAIN,
      nullptr,
      [](bool enable, void*) {
        if (enable != settings.enable_joins) ResetPlanCache();
      },
      nullptr);
  DefineCustomStringVariable(
      "ufl_qa.workload", "The workload whose tuned weights are used.", nullptr, &settings.workload,
      "default", PGC_USERSET, kLoadAnywhere | GUC_EXPLAIN | GUC_IS_NAME, nullptr,
      [](const char* name, void*) {
        if (settings.workload != nullptr && strcmp(name, settings.workload) != 0) ResetPlanCache();
      },
      nullptr);
  DefineCustomBoolVariable("ufl_qa.observe", "Lets finished scans tune the workload's weights.",
                           nullptr, &settings.observe, settings.observe, PGC_USERSET, kLoadAnywhere,
                           nullptr, nullptr, nullptr);
  MarkGUCPrefixReserved("ufl_qa");
}

}  // namespace ufl::pg

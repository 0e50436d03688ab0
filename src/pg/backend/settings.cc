#include "pg/backend/settings.h"

#include <algorithm>
#include <array>
#include <span>
#include <string_view>

#include "core/base/function_ref.h"
#include "pg/backend/server.h"

extern "C" {
#include <utils/guc.h>
#include <utils/guc_tables.h>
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

// Before 16 the server sorts all its settings again for each new one, and a session's first query
// waits for that. It skips the sort if they are in order, so ours comes last and is then moved.
void Define(const char* name, FunctionRef<void(const char*)> define) {
#if PG_VERSION_NUM < 160000
  constexpr const char* kLast = "~";
  if (GetConfigOptionFlags(name, true) == 0) {  // Or it takes its placeholder's place.
    define(kLast);
    const std::span all(get_guc_variables(), GetNumConfigOptions());
    const auto name_of = [](const config_generic* each) { return std::string_view(each->name); };
    const auto is_before = [](std::string_view a, std::string_view b) {
      const auto fold = [](char letter) { return static_cast<char>(pg_ascii_tolower(letter)); };
      return std::ranges::lexicographical_compare(a, b, {}, fold, fold);
    };
    const auto made = std::ranges::lower_bound(all, kLast, is_before, name_of);
    const auto place = std::ranges::lower_bound(all, name, is_before, name_of);
    (*made)->name = name;
    std::rotate(place, made, made + 1);
    return;
  }
#endif
  define(name);
}

void DefineInteger(const char* name, const char* description, int* value, int least, int most,
                   int unit = 0) {
  Define(name, [&](const char* as) {
    DefineCustomIntVariable(as, description, nullptr, value, *value, least, most, PGC_USERSET,
                            kLoadAnywhere | unit, nullptr, nullptr, nullptr);
  });
}

void DefineBoolean(const char* name, const char* description, bool* value, int flags = 0,
                   GucBoolAssignHook assign = nullptr) {
  Define(name, [&](const char* as) {
    DefineCustomBoolVariable(as, description, nullptr, value, *value, PGC_USERSET,
                             kLoadAnywhere | flags, nullptr, assign, nullptr);
  });
}

}  // namespace

void DefineSettings() {
  DefineInteger("ufl_qa.memory_limit", "Memory that one call may use.", &settings.memory_limit_kb,
                1024, MAX_KILOBYTES, GUC_UNIT_KB);
  DefineInteger("ufl_qa.max_terms", "Terms that one regression may have.", &settings.max_terms, 1,
                20000);
  DefineBoolean("ufl_qa.precise_matrices",
                "Sums matrices with the digits that a later subtraction may need.",
                &settings.precise_matrices);
  DefineBoolean("ufl_qa.enable_shards", "Lets foreign servers sum their own rows.",
                &settings.enable_shards);
  DefineInteger("ufl_qa.cache_size", "Memory in which one backend keeps learned models.",
                &settings.cache_size_kb, 0, MAX_KILOBYTES, GUC_UNIT_KB);
  // A cached plan would outlive the switch.
  Define("ufl_qa.enable", [](const char* as) {
    DefineCustomEnumVariable(
        as, "Lets the planner use learned estimates.", nullptr, &settings.enable, settings.enable,
        kEnableNames.data(), PGC_USERSET, kLoadAnywhere | GUC_EXPLAIN, nullptr,
        [](int enable, void*) {
          if (enable != settings.enable) ResetPlanCache();
        },
        nullptr);
  });
  DefineBoolean("ufl_qa.enable_joins", "Lets the planner use learned estimates of joins.",
                &settings.enable_joins, GUC_EXPLAIN, [](bool enable, void*) {
                  if (enable != settings.enable_joins) ResetPlanCache();
                });
  Define("ufl_qa.workload", [](const char* as) {
    DefineCustomStringVariable(
        as, "The workload whose tuned weights are used.", nullptr, &settings.workload, "default",
        PGC_USERSET, kLoadAnywhere | GUC_EXPLAIN | GUC_IS_NAME, nullptr,
        [](const char* name, void*) {
          if (settings.workload != nullptr && strcmp(name, settings.workload) != 0)
            ResetPlanCache();
        },
        nullptr);
  });
  DefineBoolean("ufl_qa.observe", "Lets finished scans tune the workload's weights.",
                &settings.observe);
  MarkGUCPrefixReserved("ufl_qa");
}

}  // namespace ufl::pg

#pragma once

#include <cstring>

#include "pg/backend/server.h"

extern "C" {
#include <utils/fmgroids.h>
}

namespace ufl::pg {

// Whether it matches a text against a constant pattern that asks only how it begins, so that the
// matches lie together in the text's order. May longjmp.
[[nodiscard]] inline bool IsPrefixPattern(Expr* clause) {
  if (!IsA(clause, OpExpr) && !IsA(clause, FuncExpr)) return false;
  const bool is_call = IsA(clause, FuncExpr);
  List* operands = is_call ? As<FuncExpr>(clause)->args : As<OpExpr>(clause)->args;
  const auto* pattern = list_length(operands) == 2 ? As<Const>(lsecond(operands)) : nullptr;
  if (pattern == nullptr || !IsA(pattern, Const) || pattern->consttype != TEXTOID ||
      pattern->constisnull) {
    return false;
  }
  const char* words = TextDatumGetCString(pattern->constvalue);
  switch (is_call ? As<FuncExpr>(clause)->funcid : As<OpExpr>(clause)->opfuncid) {
    case F_STARTS_WITH:
      return true;
    case F_TEXTLIKE:
    case F_TEXTICLIKE:
      return strcspn(words, "%_") > 0 && strcspn(words, "%_") + 1 >= strlen(words);
    case F_TEXTREGEXEQ:
      return words[0] == '^' && words[1] != '\0' && strpbrk(words + 1, ".[(\\|*+?{") == nullptr;
    default:
      return false;
  }
}

}  // namespace ufl::pg

#pragma once

// Which of a query's expressions may run on the values that a model keeps. Those values can be of
// deleted rows, or of rows that the query would never reach, so no user's code may see them and no
// message may tell of them. Everything here throws.

#include <span>
#include <string>
#include <vector>

#include "core/base/function_ref.h"
#include "pg/query/column_type.h"

extern "C" {
#include <nodes/execnodes.h>
#include <nodes/pathnodes.h>
}

namespace ufl::pg {

// Runs `body` in a subtransaction that sends no message. False if it failed, or could not begin.
[[nodiscard]] bool Quietly(FunctionRef<void()> body);

// Whether it names only columns among `types` and values that are known now. This is quick, and
// spares a generic plan or a join clause the rest. May longjmp.
[[nodiscard]] bool IsWithinReach(PlannerInfo* root, Index relation,
                                 std::span<const ColumnType> types, Node* expression);

// A copy of an expression on one relation, with nothing left but constants, built-in immutable
// functions, and parameters that are numbered as `types` are. Null if it cannot be made so.
[[nodiscard]] Expr* MakeSafe(PlannerInfo* root, Index relation, std::span<const ColumnType> types,
                             Node* expression);
// Of such a copy. In order, and each once.
[[nodiscard]] std::vector<size_t> ColumnsIn(Expr* safe);
// Equal for equal expressions, wherever they stood in their queries.
[[nodiscard]] std::string TextOf(Expr* safe);

// Evaluates one. It lives inside Quietly, and in the memory context that is current there.
class Evaluator {
 public:
  Evaluator(Expr* safe, std::span<const ColumnType> types);

  void Set(size_t column, std::string_view bytes, bool is_null);
  // For the values that were set since the last call. The result lasts until the next.
  [[nodiscard]] NullableDatum Evaluate();
  // Whether it has taken all the time that an estimate may.
  [[nodiscard]] bool is_spent() const { return spent_; }

 private:
  std::span<const ColumnType> types_;
  ExprState* program_;
  ExprContext* context_;
  std::vector<std::pair<size_t, std::string_view>> given_;
  size_t runs_ = 0;
  clock_t began_ = clock();
  bool spent_ = false;
};

}  // namespace ufl::pg

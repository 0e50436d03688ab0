#include "pg/query/safe_expression.h"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "pg/backend/boundary.h"
#include "pg/backend/lists.h"
#include "pg/backend/work_limit.h"

extern "C" {
#include <access/detoast.h>
#include <access/transam.h>
#include <access/xact.h>
#include <catalog/pg_proc.h>
#include <executor/executor.h>
#include <optimizer/optimizer.h>
#include <utils/fmgroids.h>
#include <utils/guc.h>
}

namespace ufl::pg {
namespace {

// Counts of rows bound the work in the usual case. This is for an expression that is very slow.
constexpr clock_t kMostTime = CLOCKS_PER_SEC / 100;
// And this for one that is slow on a single value, as a regular expression can be.
constexpr clock_t kTimeToInterrupt = CLOCKS_PER_SEC / 20;
constexpr size_t kRunsPerLookAtClock = 128;

// None of these runs code but through a function that check_functions_in_node finds.
constexpr auto kPlainNodes =
    std::to_array<NodeTag>({T_List,     T_Const,          T_Var,          T_FuncExpr,
                            T_OpExpr,   T_DistinctExpr,   T_NullIfExpr,   T_ScalarArrayOpExpr,
                            T_BoolExpr, T_RelabelType,    T_CoerceViaIO,  T_ArrayCoerceExpr,
                            T_CaseExpr, T_CaseWhen,       T_CaseTestExpr, T_ArrayExpr,
                            T_RowExpr,  T_RowCompareExpr, T_CoalesceExpr, T_MinMaxExpr,
                            T_NullTest, T_BooleanTest,    T_FieldSelect});

// A small argument can make one call of these take gigabytes, or hours with no ear for a cancel.
constexpr auto kUnboundedFunctions = std::to_array<Oid>(
    {F_REPEAT, F_LPAD_TEXT_INT4, F_LPAD_TEXT_INT4_TEXT, F_RPAD_TEXT_INT4, F_RPAD_TEXT_INT4_TEXT,
     F_FACTORIAL, F_ARRAY_FILL_ANYELEMENT__INT4, F_ARRAY_FILL_ANYELEMENT__INT4__INT4,
     F_XPATH_TEXT_XML__TEXT, F_XPATH_TEXT_XML, F_XPATH_EXISTS_TEXT_XML__TEXT,
     F_XPATH_EXISTS_TEXT_XML, F_XMLEXISTS, F_BPCHAR_BPCHAR_INT4_BOOL, F_POSITION_BIT_BIT});

// Some functions hear no cancel, and take the product of their arguments' lengths. So constants are
// short, and these, which put their third argument in many places, may not lengthen a value by it.
constexpr size_t kLongestConstant = 16 << 10;
constexpr auto kReplacingFunctions = std::to_array<Oid>(
    {F_REPLACE, F_REGEXP_REPLACE_TEXT_TEXT_TEXT, F_REGEXP_REPLACE_TEXT_TEXT_TEXT_TEXT,
     F_REGEXP_REPLACE_TEXT_TEXT_TEXT_INT4, F_REGEXP_REPLACE_TEXT_TEXT_TEXT_INT4_INT4,
     F_REGEXP_REPLACE_TEXT_TEXT_TEXT_INT4_INT4_TEXT});

// These would be immutable but for the session's time zone.
bool IsZoned(Oid function) {
  constexpr auto kFunctions = std::to_array<Oid>(
      {F_TIMESTAMP_TIMESTAMPTZ, F_DATE_TIMESTAMPTZ, F_TIME_TIMESTAMPTZ, F_TIMESTAMPTZ_DATE,
       F_TIMESTAMPTZ_TIMESTAMP, F_EXTRACT_TEXT_TIMESTAMPTZ, F_DATE_PART_TEXT_TIMESTAMPTZ,
       F_DATE_TRUNC_TEXT_TIMESTAMPTZ, F_TIMESTAMPTZ_PL_INTERVAL, F_TIMESTAMPTZ_MI_INTERVAL});
  const auto is_among = [&](Oid first, Oid last) { return function >= first && function <= last; };
  return std::ranges::count(kFunctions, function) > 0 ||
         is_among(F_DATE_LT_TIMESTAMPTZ, F_DATE_CMP_TIMESTAMPTZ) ||
         is_among(F_TIMESTAMPTZ_LT_DATE, F_TIMESTAMPTZ_CMP_DATE) ||
         is_among(F_TIMESTAMP_LT_TIMESTAMPTZ, F_TIMESTAMPTZ_CMP_TIMESTAMP);
}

// The functions from here to Quietly may longjmp.

bool IsUnsafeFunction(Oid function, void* /*context*/) {
  if (IsZoned(function)) return false;
  return function >= FirstGenbkiObjectId || func_volatile(function) != PROVOLATILE_IMMUTABLE ||
         std::ranges::count(kUnboundedFunctions, function) > 0;
}

bool IsConstantWithin(size_t bytes, const Const* node) {
  return IsA(node, Const) && (node->constisnull || node->constlen != -1 ||
                              toast_raw_datum_size(node->constvalue) <= bytes + VARHDRSZ);
}

bool IsUnsafe(Node* node) {
  if (IsA(node, Const)) return !IsConstantWithin(kLongestConstant, As<Const>(node));
  if (IsA(node, FuncExpr) &&
      std::ranges::count(kReplacingFunctions, As<FuncExpr>(node)->funcid) > 0) {
    return !IsConstantWithin(1, As<Const>(lthird(As<FuncExpr>(node)->args)));
  }
  if (IsA(node, SubscriptingRef)) {
    const Oid container = As<SubscriptingRef>(node)->refcontainertype;
    return container != JSONBOID && !type_is_array(container);
  }
  return std::ranges::count(kPlainNodes, nodeTag(node)) == 0 ||
         check_functions_in_node(node, IsUnsafeFunction, nullptr);
}

struct Columns {
  [[nodiscard]] std::optional<int> NumberOf(const Var& var) const {
    const auto type = std::ranges::find(types, var.varattno, &ColumnType::number);
    if (static_cast<Index>(var.varno) != relation || var.varlevelsup != 0 || var.varattno <= 0 ||
        type == types.end()) {
      return std::nullopt;
    }
    return type - types.begin();
  }

  Index relation;
  std::span<const ColumnType> types;
};

// What no folding can remove.
bool IsOutOfReach(const PlannerInfo* root, const Columns& columns, Node* node) {
  if (IsA(node, Var)) return !columns.NumberOf(*As<Var>(node));
  if (IsA(node, Param)) {
    return As<Param>(node)->paramkind != PARAM_EXTERN || root->glob->boundParams == nullptr;
  }
  return IsA(node, SubPlan) || IsA(node, AlternativeSubPlan) || IsA(node, PlaceHolderVar);
}

Node* WithParameters(Node* node, Columns* columns) {
  if (node == nullptr) return nullptr;
  if (!IsA(node, Var)) return expression_tree_mutator(node, AsWalker(WithParameters), columns);
  const Var& var = *As<Var>(node);
  Param* parameter = makeNode(Param);
  parameter->paramkind = PARAM_EXEC;
  parameter->paramid = columns->NumberOf(var).value_or(0);
  parameter->paramtype = var.vartype;
  parameter->paramtypmod = var.vartypmod;
  parameter->paramcollid = var.varcollid;
  return As<Node>(parameter);
}

}  // namespace

bool Quietly(FunctionRef<void()> body) {
  if (IsInParallelMode()) return false;
  struct Silence {
    int client = std::exchange(client_min_messages, ERROR);
    int log = std::exchange(log_min_messages, std::max(log_min_messages, ERROR));
    ~Silence() {
      client_min_messages = client;
      log_min_messages = log;
    }
  } silence;
  return AttemptWithin(kTimeToInterrupt, body);
}

bool IsWithinReach(PlannerInfo* root, Index relation, std::span<const ColumnType> types,
                   Node* expression) {
  return !AnyNode(expression, [&](Node* node) {
    return IsOutOfReach(root, {relation, types}, node);
  });
}

Expr* MakeSafe(PlannerInfo* root, Index relation, std::span<const ColumnType> types,
               Node* expression) {
  if (!Call([&] { return IsWithinReach(root, relation, types, expression); })) return nullptr;
  Columns columns{relation, types};
  Node* safe = nullptr;
  // Folding evaluates the parts that name no column, which the query itself may never reach.
  const bool folded = Quietly([&] {
    safe = Call([&]() -> Node* {
      Node* plain = estimate_expression_value(root, expression);
      return AnyNode(plain, IsUnsafe) ? nullptr : WithParameters(plain, &columns);
    });
  });
  return folded ? As<Expr>(safe) : nullptr;
}

std::vector<size_t> ColumnsIn(Expr* safe) {
  Bitmapset* numbers = nullptr;
  Call([&] {
    AnyNode(safe, [&](Node* node) {
      if (IsA(node, Param)) numbers = bms_add_member(numbers, As<Param>(node)->paramid);
      return false;
    });
  });
  std::vector<size_t> columns;
  for (const int number : Members(numbers)) columns.push_back(number);
  return columns;
}

std::string TextOf(Expr* safe) {
  constexpr std::string_view kLocation = ":location ";
  std::string text;
  std::string_view rest = Call([&] { return nodeToString(safe); });
  for (size_t at = 0; (at = rest.find(kLocation)) != std::string_view::npos;) {
    text += rest.substr(0, at);
    rest.remove_prefix(std::min(rest.find_first_of(" }", at + kLocation.size()), rest.size()));
  }
  return text += rest;
}

Evaluator::Evaluator(Expr* safe, std::span<const ColumnType> types)
    : types_(types),
      program_(Call([&] {
        fix_opfuncids(As<Node>(safe));
        return ExecInitExpr(safe, nullptr);
      })),
      context_(Call([&] {
        ExprContext* context = CreateStandaloneExprContext();
        context->ecxt_param_exec_vals =
            As<ParamExecData>(palloc0(types.size() * sizeof(ParamExecData)));
        return context;
      })) {}

void Evaluator::Set(size_t column, std::string_view bytes, bool is_null) {
  context_->ecxt_param_exec_vals[column].isnull = is_null;
  if (!is_null) given_.emplace_back(column, bytes);
}

NullableDatum Evaluator::Evaluate() {
  const NullableDatum result = Call([&] {
    CHECK_FOR_INTERRUPTS();
    ResetExprContext(context_);
    MemoryContext outer = MemoryContextSwitchTo(context_->ecxt_per_tuple_memory);
    for (const auto& [column, bytes] : given_) {
      context_->ecxt_param_exec_vals[column].value = RestoreValue(types_[column], bytes);
    }
    NullableDatum value{};
    value.value = ExecEvalExpr(program_, context_, &value.isnull);
    MemoryContextSwitchTo(outer);
    return value;
  });
  given_.clear();
  // The first run may load a dictionary or compile a pattern, which the query needs anyway.
  if (++runs_ == 1) began_ = clock();
  if (runs_ > 1 && (std::has_single_bit(runs_) || runs_ % kRunsPerLookAtClock == 0)) {
    spent_ = clock() - began_ > kMostTime;
  }
  return result;
}

}  // namespace ufl::pg

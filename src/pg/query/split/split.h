#pragma once

// A source as the inputs of an acyclic join. Whatever doesn't fit (a cycle, an inequality, an
// expression over two tables) goes, with as little else as possible, into one input for
// PostgreSQL to run. This throws, and never longjmps.

#include <cstddef>
#include <span>
#include <vector>

#include "core/base/function_ref.h"
#include "core/join/join_tree.h"
#include "core/regress/cofactor_spec.h"
#include "pg/backend/server.h"
#include "pg/query/split/input_query.h"

namespace ufl::pg {

struct SplitRequest {
  // The source's outputs that are wanted, from 0. The two below are positions in this list.
  std::vector<size_t> outputs;
  std::vector<std::vector<size_t>> together;  // Each set must come from one input.
  std::vector<size_t> at_root;
  const char* why_whole = nullptr;  // If set, the source stays in one piece.
};

enum class Caution : bool {
  kNone,
  // Nothing that can fail is evaluated for a row that the join drops, provided that the engine
  // reduces its inputs first. It may take PostgreSQL to run more.
  kOnlyJoinedRows,
};

struct Split {
  std::vector<const InputQuery*> inputs;
  std::vector<Equality> equalities;  // Of each class of keys.
  std::vector<Place> places;         // Of each wanted output.
  const char* why_whole = nullptr;   // Why the source is not split at all; else null.
  // An error may come from a row that the join drops, so that more caution could succeed.
  bool may_fail_needlessly = false;
  Caution caution = Caution::kNone;
  bool has_fixed_root = false;
  size_t root = 0;

  // Rooted at the largest input that can be the root, unless that is fixed.
  [[nodiscard]] JoinTree Tree(std::span<const double> sizes) const;
};

// The result depends on nothing but the arguments. It lives in the current memory
// context.
[[nodiscard]] Split SplitSource(const Query* query, const SplitRequest& request, Caution caution);

// Reducing the inputs first would double the cost of every source that has an expression. So this
// has `run` evaluate them for all rows, and runs it again with caution only if one fails.
void WithLeastCaution(const Query* query, const SplitRequest& request,
                      FunctionRef<void(const Split&)> run);

}  // namespace ufl::pg

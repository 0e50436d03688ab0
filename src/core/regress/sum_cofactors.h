#pragma once

// The cofactor matrix of a join, without the join (Olteanu and Schleich's F).

#include <span>

#include "core/base/function_ref.h"
#include "core/join/join_tree.h"
#include "core/regress/groups.h"
#include "core/table/row_source.h"

namespace ufl {

// How much one attempt spends on being right. Most sources need neither.
struct Care {
  // Exact products in double-double, not short blocks of doubles.
  bool precise = false;
  // First finds the rows that join, and then loads no other: it can neither fail nor set a shift.
  bool reduced = false;
};

struct Attempt {
  Groups groups;  // Without group_by, exactly one.
  // A shift came from a row that the join drops, far from those that it keeps.
  bool shift_strays = false;
};

// Reads the root once and the other inputs twice; if reduced, twice and four times.
[[nodiscard]] Attempt SumCofactors(const JoinTree& tree, std::span<RowSource* const> sources,
                                   const CofactorSpec& spec, Care care, LevelNamer name,
                                   LevelOrder order);

// Whether plain doubles are not worth trying: exact products cost next to nothing on this many
// rows, or the result would not be trusted anyway.
[[nodiscard]] bool NeedsPrecision(const CofactorSpec& spec, double input_rows);

// Repeats `attempt` with more care for as long as its result shows that digits were lost.
[[nodiscard]] Groups SumWithEnoughCare(Care first, FunctionRef<Attempt(Care)> attempt);

}  // namespace ufl

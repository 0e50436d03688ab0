#pragma once

// The tables of one query level and the conditions between them, as the planner has arranged them
// before its search. Everything here throws.

#include <bit>
#include <cstdint>
#include <optional>
#include <unordered_map>
#include <vector>

#include "pg/backend/server.h"

extern "C" {
#include <nodes/pathnodes.h>
}

namespace ufl::pg {

// A bit for each table, by its number in the shape.
using TableSet = uint64_t;
inline constexpr size_t kMostJoinedTables = 64;
inline constexpr int kNone = -1;

[[nodiscard]] constexpr TableSet Only(size_t table) { return TableSet{1} << table; }
[[nodiscard]] constexpr bool Within(TableSet part, TableSet whole) { return (part & ~whole) == 0; }

class JoinShape {
 public:
  // An outer, semi or anti join. Inner ones come before those around them.
  struct Special {
    // Whether a join of these tables has performed it.
    [[nodiscard]] bool IsDoneIn(TableSet tables) const;

    SpecialJoinInfo* info;
    TableSet least_left;
    TableSet least_right;
    TableSet right;
  };
  // A clause that is no part of an equivalence class.
  struct Condition {
    // Whether it takes both sides of a join, and no more.
    [[nodiscard]] bool FirstApplies(TableSet left, TableSet right) const {
      return Within(needs, left | right) && !Within(needs, left) && !Within(needs, right);
    }

    RestrictInfo* clause;
    TableSet needs;
    // The outer join in whose ON it stands.
    int special = kNone;
    // The column's table, if it is `column IS NULL`.
    TableSet tested_for_null = 0;
  };
  struct Operand {
    Expr* expression;
    Oid type;
    TableSet tables;
    // If it is a bare column.
    AttrNumber column;
  };
  // An equivalence class, or one equality of an outer join.
  struct Equated {
    std::vector<Operand> operands;
    EquivalenceClass* equivalence = nullptr;
    int condition = kNone;
  };
  // Two operands of one of those.
  struct Pair {
    uint16_t equated;
    uint16_t first;
    uint16_t second;
  };

  // Nothing for one table, or for too many.
  [[nodiscard]] static std::optional<JoinShape> Of(PlannerInfo* root);

  // Members that are no base relation are left out.
  [[nodiscard]] TableSet SetOf(Relids relids) const;
  // May longjmp.
  [[nodiscard]] Relids RelidsOf(TableSet set) const;
  // PostgreSQL's own, in an inner join.
  [[nodiscard]] double Selectivity(const Condition& condition) const;
  [[nodiscard]] double Selectivity(Pair pair) const;
  // The same in a scan of one of the two tables, which is given the other's value.
  [[nodiscard]] double LookUpSelectivity(Pair pair, size_t table) const;
  // PostgreSQL's estimate for a join of two inputs of so many rows.
  [[nodiscard]] double StockRows(TableSet left, double left_rows, TableSet right, double right_rows,
                                 int special) const;
  // The planner's own clauses for the equivalence classes that two tables share.
  [[nodiscard]] List* Equalities(size_t outer, size_t inner) const;

  PlannerInfo* root;
  std::vector<RelOptInfo*> tables;
  std::vector<Special> specials;
  std::vector<Condition> conditions;
  std::vector<Equated> equated;

 private:
  explicit JoinShape(PlannerInfo* root) : root(root) {}
  void ReadConditions();
  [[nodiscard]] TableSet NeedsOf(Relids relids) const;
  void AddCondition(RestrictInfo* clause);
  void AddClass(EquivalenceClass* equivalence);
  [[nodiscard]] Operand OperandOf(Expr* expression, Oid type, Relids relids) const;
  // These may longjmp.
  [[nodiscard]] SpecialJoinInfo InnerJoin(TableSet left, TableSet right) const;
  [[nodiscard]] Node* ClauseOf(Pair pair) const;

  std::vector<TableSet> set_of_relid_;
  mutable std::unordered_map<uint64_t, double> selectivities_;
};

}  // namespace ufl::pg

#include "pg/planner/joins/look_up.h"

#include <algorithm>
#include <span>

#include "pg/backend/boundary.h"
#include "pg/backend/lists.h"
#include "pg/planner/scan_rows.h"

namespace ufl::pg {
namespace {

// An outer join keeps all the rows of its left side.
bool Narrows(const JoinShape& shape, const JoinShape::Equated& same, size_t table) {
  if (same.condition == kNone) return true;
  const JoinShape::Special& join = shape.specials[shape.conditions[same.condition].special];
  return join.info->jointype != JOIN_FULL && Within(Only(table), join.right);
}

bool IsGiven(const JoinShape& shape, size_t table, AttrNumber column, TableSet found) {
  const auto is_column = [&](const JoinShape::Operand& operand) {
    return operand.tables == Only(table) && operand.column == column;
  };
  const auto is_found = [&](const JoinShape::Operand& one) { return Within(one.tables, found); };
  return column > 0 && std::ranges::any_of(shape.equated, [&](const JoinShape::Equated& same) {
           return Narrows(shape, same, table) && std::ranges::any_of(same.operands, is_column) &&
                  std::ranges::any_of(same.operands, is_found);
         });
}

bool HasKeyGiven(const JoinShape& shape, size_t table, TableSet found) {
  return std::ranges::any_of(
      Each<IndexOptInfo>(shape.tables[table]->indexlist), [&](const IndexOptInfo* index) {
        return index->unique && index->indpred == NIL &&
               std::ranges::all_of(std::span(index->indexkeys, index->nkeycolumns), [&](int key) {
                 return IsGiven(shape, table, static_cast<AttrNumber>(key), found);
               });
      });
}

}  // namespace

bool IsChainOfLookUps(const JoinShape& shape) {
  TableSet found = 0;
  for (size_t table = 0; table < shape.tables.size(); ++table) {
    if (Call([&] { return IsKeyLookUp(shape.root, shape.tables[table]); })) found |= Only(table);
  }
  for (TableSet before = 0; found != before;) {
    before = found;
    for (size_t table = 0; table < shape.tables.size(); ++table) {
      if (HasKeyGiven(shape, table, before)) found |= Only(table);
    }
  }
  return std::popcount(found) == std::ssize(shape.tables);
}

}  // namespace ufl::pg

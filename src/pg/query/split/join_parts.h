#pragma once

// A flattened query as a list of items and a list of conditions. This is sound because an outer
// join whose padded side stays whole commutes with the inner joins above it. Everything here may
// longjmp.

#include "core/join/join_tree.h"
#include "pg/backend/server.h"

namespace ufl::pg {

// A table, a subquery, a full join, or the padded side of an outer join.
struct Item {
  Node* node;          // Of the join tree.
  Bitmapset* entries;  // Of the range table.
  JoinKind kind = JoinKind::kInner;
  List* on = NIL;      // Unless inner: the conditions that attach it.
  int join_entry = 0;  // Of a left join.
};

struct JoinParts {
  Query* query;
  List* items = NIL;  // Each after those that its `on` refers to.
  List* conditions = NIL;

  // The positions of the items that an expression refers to.
  [[nodiscard]] Bitmapset* ItemsOf(void* expression) const;
  // Those that a LATERAL entry of the item refers to.
  [[nodiscard]] Bitmapset* LateralItemsOf(int item) const;
  // Why PostgreSQL must run a join that lies within the item; null if none does.
  [[nodiscard]] const char* WhyJoinsWithin(int item) const;
};

// EXISTS, NOT EXISTS and IN that test keys of one item become items, of kind semi or anti.
[[nodiscard]] JoinParts* TakeApart(Query* flattened);

[[nodiscard]] bool HasSubquery(void* expression);

}  // namespace ufl::pg

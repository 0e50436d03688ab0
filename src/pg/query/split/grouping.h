#pragma once

// Which items PostgreSQL must join itself, as one input. Everything here may longjmp.

#include "pg/backend/server.h"
#include "pg/query/equality.h"
#include "pg/query/split/join_parts.h"

namespace ufl::pg {

// Expressions, each of one item, that inner joins make equal.
struct KeyClass {
  Equality equality;
  List* members;
};

// An equality that attaches an item which is not inner.
struct AttachingKey {
  Equality equality;
  Node* own;
  Node* outer;
};

// At first every item is a group of its own. A group is known by its first item.
class Grouping {
 public:
  // With `careful`, whatever the engine would evaluate for rows that the join drops, and that
  // could fail, is left to PostgreSQL.
  Grouping(const JoinParts* parts, bool careful);

  // Makes one group of these items and of those on the shortest paths between them, so that
  // PostgreSQL is never handed a cross product that the query doesn't have.
  void Merge(const Bitmapset* items, const char* reason);
  // For an expression that is wanted as a column. Returns an item of the group that will have it.
  int Provide(Node* expression);
  // Has PostgreSQL pad the item, if it is the padded side of a join.
  void MakeInner(int item, const char* reason);
  // After the last merge. The engine takes all that a padded item shares with its parent for keys
  // of the outer join, so where an inner join equates the two as well, PostgreSQL must join them.
  void SettlePadding();

  [[nodiscard]] int GroupOf(int item) const { return states_[item].group; }
  // The group that evaluates an expression; that of the first item for a constant.
  [[nodiscard]] int HomeOf(void* expression) const;
  // Whether the engine, and not PostgreSQL, applies the item's left, semi or anti join.
  [[nodiscard]] bool IsAttached(int item) const { return states_[item].attached; }
  [[nodiscard]] int ParentOf(int item) const;
  [[nodiscard]] const List* KeysOf(int item) const { return states_[item].keys; }
  // The rest of an attached item's conditions. They refer to it alone.
  [[nodiscard]] const List* FiltersOf(int item) const { return states_[item].filters; }
  // Why PostgreSQL joins several tables for the group; else null.
  [[nodiscard]] const char* ReasonOf(int group) const {
    return states_[group].reason != nullptr ? states_[group].reason : parts_->WhyJoinsWithin(group);
  }

  [[nodiscard]] const JoinParts& parts() const { return *parts_; }
  [[nodiscard]] const List* classes() const { return classes_; }
  // The conditions that are not in a class. Each lies within a group.
  [[nodiscard]] const List* conditions() const { return conditions_; }

 private:
  struct State {
    int group;
    bool attached;
    List* keys;
    List* filters;
    const char* reason;
  };

  bool AddToClass(Node* condition);
  bool ReadAttachment(int item);
  [[nodiscard]] bool SharesClassWithParent(int item) const;
  void MergeForCondition(Node* condition, bool careful);
  [[nodiscard]] Bitmapset* GroupsOf(const Bitmapset* items) const;
  [[nodiscard]] Bitmapset* Neighbours(int group) const;
  [[nodiscard]] Bitmapset* PathBetween(int from, int to) const;
  [[nodiscard]] int count() const { return list_length(parts_->items); }

  const JoinParts* parts_;
  State* states_;
  List* classes_ = NIL;
  List* conditions_ = NIL;
};

}  // namespace ufl::pg

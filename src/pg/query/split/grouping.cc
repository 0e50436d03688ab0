#include "pg/query/split/grouping.h"

#include <algorithm>

#include "pg/backend/lists.h"
#include "pg/query/split/failure.h"

namespace ufl::pg {
namespace {

int First(const Bitmapset* set) { return Max(bms_next_member(set, -1), 0); }

}  // namespace

Grouping::Grouping(const JoinParts* parts, bool careful)
    : parts_(parts), states_(palloc0_array(State, list_length(parts->items))) {
  for (int i = 0; i < count(); ++i)
    states_[i] = {i, Nth<Item>(parts->items, i)->kind != JoinKind::kInner};
  for (Node* condition : Each<Node>(parts->conditions)) {
    if (!AddToClass(condition)) conditions_ = lappend(conditions_, condition);
  }
  for (int i = 0; i < count(); ++i) {
    if (IsAttached(i) && !ReadAttachment(i))
      MakeInner(i, "an outer join's condition is more than keys");
    Bitmapset* lateral = parts->LateralItemsOf(i);
    if (!bms_is_empty(lateral))
      Merge(bms_add_member(lateral, i), "a LATERAL item refers to another");
  }
  for (Node* condition : Each<Node>(conditions_))
    Merge(parts->ItemsOf(condition), "a condition over several tables is not an equality of keys");
  for (Node* condition : Each<Node>(parts->conditions)) MergeForCondition(condition, careful);
}

// What is evaluated after the padding is the engine's to evaluate, and it can't run a subquery.
void Grouping::MergeForCondition(Node* condition, bool careful) {
  if (!HasSubquery(condition) && !(careful && CanFail(condition))) return;
  for (const int item : Members(parts_->ItemsOf(condition))) {
    MakeInner(item, "a condition on the padded side needs PostgreSQL");
  }
}

bool Grouping::AddToClass(Node* condition) {
  const std::optional<Equality> equality = EqualityOf(condition);
  if (!equality || HasSubquery(condition) || bms_num_members(parts_->ItemsOf(condition)) != 2)
    return false;
  List* sides = As<OpExpr>(condition)->args;
  for (Node* side : Each<Node>(sides)) {
    if (bms_num_members(parts_->ItemsOf(side)) != 1) return false;
  }
  KeyClass* united = New(KeyClass{*equality, sides});
  List* others = NIL;
  for (auto* known : Each<KeyClass>(classes_)) {
    if (known->equality == *equality && list_intersection(known->members, sides) != NIL) {
      united->members = list_union(known->members, united->members);
    } else {
      others = lappend(others, known);
    }
  }
  classes_ = lappend(others, united);
  return true;
}

bool Grouping::ReadAttachment(int item) {
  const Bitmapset* itself = bms_make_singleton(item);
  const auto is_own = [&](Node* expression) {
    return bms_is_subset(parts_->ItemsOf(expression), itself);
  };
  State& state = states_[item];
  Bitmapset* parents = nullptr;
  for (Node* condition : Each<Node>(Nth<Item>(parts_->items, item)->on)) {
    if (is_own(condition)) {
      state.filters = lappend(state.filters, condition);
      continue;
    }
    const std::optional<Equality> equality = EqualityOf(condition);
    if (!equality || HasSubquery(condition)) return false;
    AttachingKey key{*equality, get_leftop(condition), get_rightop(condition)};
    if (!is_own(key.own)) std::swap(key.own, key.outer);
    if (!is_own(key.own) || bms_is_member(item, parts_->ItemsOf(key.outer))) return false;
    state.keys = lappend(state.keys, New(key));
    parents = bms_join(parents, parts_->ItemsOf(key.outer));
  }
  Merge(parents, "an outer join has keys from several tables");
  return true;
}

int Grouping::ParentOf(int item) const {
  const List* keys = KeysOf(item);
  return keys == NIL ? GroupOf(0) : HomeOf(Nth<AttachingKey>(keys, 0)->outer);
}

int Grouping::HomeOf(void* expression) const { return GroupOf(First(parts_->ItemsOf(expression))); }

int Grouping::Provide(Node* expression) {
  const Bitmapset* items = parts_->ItemsOf(expression);
  Merge(items, "an expression spans several tables");
  if (HasSubquery(expression)) MakeInner(First(items), "a subquery refers to the padded side");
  return First(items);
}

void Grouping::MakeInner(int item, const char* reason) {
  if (!IsAttached(item)) return;
  states_[item].attached = false;
  Bitmapset* needed =
      bms_join(parts_->ItemsOf(Nth<Item>(parts_->items, item)->on), parts_->LateralItemsOf(item));
  needed = bms_add_member(needed, item);
  // It needs something to be joined to, and the first item is always inner.
  Merge(bms_num_members(needed) > 1 ? needed : bms_add_member(needed, 0), reason);
}

bool Grouping::SharesClassWithParent(int item) const {
  return std::ranges::any_of(Each<KeyClass>(classes_), [&](auto* key_class) {
    const Bitmapset* groups = GroupsOf(parts_->ItemsOf(key_class->members));
    return bms_is_member(item, groups) && bms_is_member(ParentOf(item), groups);
  });
}

void Grouping::SettlePadding() {
  for (int i = 0; i < count(); ++i) {
    if (!IsAttached(i) || !SharesClassWithParent(i)) continue;
    MakeInner(i, "a later condition equates the two sides of an outer join");
    i = -1;  // The merge may have given an earlier item such a parent.
  }
}

void Grouping::Merge(const Bitmapset* items, const char* reason) {
  for (const int item : Members(items)) {
    const Bitmapset* path = PathBetween(GroupOf(First(items)), GroupOf(item));
    if (bms_num_members(path) < 2) continue;
    const int group = First(path);
    if (states_[group].reason == nullptr) states_[group].reason = reason;
    for (int i = 0; i < count(); ++i) {
      if (bms_is_member(GroupOf(i), path)) states_[i].group = group;
    }
    for (const int merged : Members(path)) MakeInner(merged, reason);
  }
}

Bitmapset* Grouping::GroupsOf(const Bitmapset* items) const {
  Bitmapset* groups = nullptr;
  for (const int item : Members(items)) groups = bms_add_member(groups, GroupOf(item));
  return groups;
}

Bitmapset* Grouping::Neighbours(int group) const {
  Bitmapset* neighbours = nullptr;
  const auto link = [&](void* expressions) {
    Bitmapset* linked = GroupsOf(parts_->ItemsOf(expressions));
    if (bms_is_member(group, linked)) neighbours = bms_join(neighbours, linked);
  };
  for (auto* key_class : Each<KeyClass>(classes_)) link(key_class->members);
  for (auto* item : Each<Item>(parts_->items)) link(item->on);
  return neighbours;
}

// Both ends and the groups between, by breadth-first search. Just the ends if nothing joins them.
Bitmapset* Grouping::PathBetween(int from, int to) const {
  int* previous = palloc_array(int, count());
  std::fill_n(previous, count(), -1);
  previous[from] = from;
  List* queue = lappend_int(NIL, from);
  for (int next = 0; next < list_length(queue) && previous[to] < 0; ++next) {
    CHECK_FOR_INTERRUPTS();
    for (const int neighbour : Members(Neighbours(list_nth_int(queue, next)))) {
      if (previous[neighbour] >= 0) continue;
      previous[neighbour] = list_nth_int(queue, next);
      queue = lappend_int(queue, neighbour);
    }
  }
  Bitmapset* path = bms_make_singleton(from);
  for (int at = to; at >= 0 && at != from; at = previous[at]) path = bms_add_member(path, at);
  return path;
}

}  // namespace ufl::pg

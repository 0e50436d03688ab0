#pragma once

// The server's lists and sets as ranges. They have no destructors, so a longjmp may pass over them.

#include <ranges>
#include <span>

#include "pg/backend/server.h"

namespace ufl::pg {

// The list must not change meanwhile.
template <class T>
auto Each(const List* list) {
  const std::span<const ListCell> cells(list == NIL ? nullptr : list->elements, list_length(list));
  return std::views::transform(
      cells, [](const ListCell& cell) { return static_cast<T*>(cell.ptr_value); });
}

template <class T>
T* Nth(const List* list, size_t position) {
  return static_cast<T*>(list_nth(list, static_cast<int>(position)));
}

// A copy in the current memory context. May longjmp.
template <class T>
T* New(const T& value) {
  return new (palloc(sizeof(T))) T(value);
}

class Members {
 public:
  explicit Members(const Bitmapset* set) : set_(set), member_(bms_next_member(set, -1)) {}

  // NOLINTBEGIN(readability-identifier-naming)
  [[nodiscard]] Members begin() const { return *this; }
  [[nodiscard]] static std::default_sentinel_t end() { return {}; }
  // NOLINTEND(readability-identifier-naming)
  int operator*() const { return member_; }
  void operator++() { member_ = bms_next_member(set_, member_); }
  bool operator==(std::default_sentinel_t /*end*/) const { return member_ < 0; }

 private:
  const Bitmapset* set_;
  int member_;
};

// Whether `test` holds for any node of a tree, those of nested queries and their range tables
// included. May longjmp.
template <class Test>
bool AnyNode(void* tree, const Test& test) {
  struct Search {
    const Test& test;

    static bool Walk(Node* node, Search* self) {
      if (node == nullptr) return false;
      if (self->test(node)) return true;
      if (IsA(node, RangeTblEntry)) return false;
      if (!IsA(node, Query)) return expression_tree_walker(node, AsWalker(Walk), self);
      return query_tree_walker(As<Query>(node), AsWalker(Walk), self, QTW_EXAMINE_RTES_BEFORE);
    }
  } search{test};
  return Search::Walk(As<Node>(tree), &search);
}

}  // namespace ufl::pg

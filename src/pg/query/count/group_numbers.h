#pragma once

#include <cstddef>
#include <optional>

#include "pg/backend/server.h"

extern "C" {
#include <nodes/execnodes.h>
}

namespace ufl::pg {

// Numbers rows from 0 by their first columns, with the server's own equality. It lives in the
// current memory context, and everything here may longjmp.
class GroupNumbers {
 public:
  // `keys` has a hashable SortGroupClause for each of the first `outputs`.
  GroupNumbers(List* keys, List* outputs);

  // The row must have been taken apart.
  [[nodiscard]] size_t Add(const TupleTableSlot* row);
  [[nodiscard]] std::optional<size_t> Find(const TupleTableSlot* row);

  [[nodiscard]] size_t bytes() const { return MemoryContextMemAllocated(table_->tablecxt, true); }

 private:
  TupleHashEntry LookUp(const TupleTableSlot* row, bool* is_new);

  TupleTableSlot* key_;
  TupleHashTable table_;
  size_t size_ = 0;
};

}  // namespace ufl::pg

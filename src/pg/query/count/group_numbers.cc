#include "pg/query/count/group_numbers.h"

#include <algorithm>
#include <numeric>

#include "pg/backend/lists.h"
#include "pg/backend/versions.h"
#include "pg/query/scan/datum_batch.h"

extern "C" {
#include <executor/executor.h>
#include <optimizer/tlist.h>
}

namespace ufl::pg {

GroupNumbers::GroupNumbers(List* keys, List* outputs) {
  const int count = list_length(keys);
  TupleDesc key = ExecTypeFromTL(list_truncate(list_copy(outputs), count));
  key_ = MakeSingleTupleTableSlot(key, &TTSOpsVirtual);
  AttrNumber* columns = palloc_array(AttrNumber, count);
  std::iota(columns, columns + count, 1);
  Oid* collations = palloc_array(Oid, count);
  for (int i = 0; i < count; ++i) collations[i] = TupleDescAttr(key, i)->attcollation;
  Oid* equalities = nullptr;
  FmgrInfo* hashes = nullptr;
  execTuplesHashPrepare(count, extract_grouping_ops(keys), &equalities, &hashes);
  table_ = NewRowTable(key, columns, equalities, hashes, collations, NewBatchContext(),
                       NewBatchContext());
}

TupleHashEntry GroupNumbers::LookUp(const TupleTableSlot* row, bool* is_new) {
  MemoryContextReset(table_->tempcxt);
  ExecClearTuple(key_);
  std::copy_n(row->tts_values, table_->numCols, key_->tts_values);
  std::copy_n(row->tts_isnull, table_->numCols, key_->tts_isnull);
  return LookupTupleHashEntry(table_, ExecStoreVirtualTuple(key_), is_new, nullptr);
}

size_t GroupNumbers::Add(const TupleTableSlot* row) {
  bool is_new = false;
  TupleHashEntry entry = LookUp(row, &is_new);
  if (is_new) NumberIn(table_, entry) = size_++;
  return NumberIn(table_, entry);
}

std::optional<size_t> GroupNumbers::Find(const TupleTableSlot* row) {
  TupleHashEntry entry = LookUp(row, nullptr);
  return entry != nullptr ? std::optional(NumberIn(table_, entry)) : std::nullopt;
}

}  // namespace ufl::pg

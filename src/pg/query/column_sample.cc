#include "pg/query/column_sample.h"

#include <xxhash.h>

#include <algorithm>
#include <utility>

#include "core/base/interrupt.h"
#include "core/table/id_table.h"
#include "pg/backend/boundary.h"
#include "pg/query/btree_family.h"

extern "C" {
#include <access/detoast.h>
#include <access/stratnum.h>
#include <utils/datum.h>
#include <utils/sortsupport.h>
}

namespace ufl::pg {
namespace {

// Arrays with more elements than this, in one row or in all, are no sets of items.
constexpr int kMostElementsInRow = 10'000;
constexpr size_t kMostElements = 4'000'000;

struct SortItem {
  Datum value;
  uint32_t number;
  bool equals_previous;
};

int CompareItems(const void* left, const void* right, void* order) {
  return ApplySortComparator(static_cast<const SortItem*>(left)->value, false,
                             static_cast<const SortItem*>(right)->value, false,
                             static_cast<SortSupport>(order));
}

// Sorts all values but the first, which is NULL. May longjmp.
void Sort(const ColumnType& type, const std::string_view* values, SortItem* items, size_t count) {
  for (uint32_t i = 0; i < count; ++i) {
    CHECK_FOR_INTERRUPTS();
    const RestoredValue value(type, values[i + 1]);
    items[i] = {datumCopy(value.datum(), type.by_value, type.length), i + 1, false};
  }
  SortSupportData order{.ssup_cxt = CurrentMemoryContext, .ssup_collation = type.collation};
  const auto [family, operand] = FamilyOf(type.type);
  PrepareSortSupportFromOrderingOp(
      get_opfamily_member(family, operand, operand, BTLessStrategyNumber), &order);
  qsort_interruptible(items, count, sizeof(SortItem), CompareItems, &order);
  for (size_t i = 1; i < count; ++i) {
    CHECK_FOR_INTERRUPTS();
    items[i].equals_previous = CompareItems(&items[i - 1], &items[i], &order) == 0;
  }
}

}  // namespace

ColumnSample::ColumnSample(const ColumnType& type, size_t widest_array)
    : type_(type), widest_array_(widest_array) {
  if (const ColumnType elements = type.Elements(); elements.ordered) {
    elements_ = std::make_unique<ColumnSample>(elements, widest_array);
  }
}

void ColumnSample::AddElements(Datum array) {
  if (toast_raw_datum_size(array) > widest_array_) return DropValues();
  const std::optional<ArrayElements> elements = ElementsOf(array, kMostElementsInRow);
  if (!elements) return DropValues();
  for (int i = 0; i < elements->count; ++i) elements_->Add(elements->values[i], elements->nulls[i]);
  if (!elements_->type_.ordered || elements_->nulls_.size() > kMostElements) DropValues();
}

void ColumnSample::Add(Datum value, bool is_null) {
  nulls_.push_back(is_null);
  if (elements_ && !is_null) AddElements(value);
  if (elements_) element_ends_.push_back(elements_->nulls_.size());
  if (!type_.ordered) return;
  if (!is_null) {
    if (type_.length == -1 && toast_raw_datum_size(value) > kWidestValue + VARHDRSZ) {
      return DropValues();
    }
    const std::string_view bytes = ValueBytes(value, type_.length, type_.by_value);
    bytes_.insert(bytes_.end(), bytes.begin(), bytes.end());
  }
  ends_.push_back(bytes_.size());
}

void ColumnSample::DropValues() {
  type_.ordered = false;
  bytes_ = Vector<char>();
  ends_ = Vector<uint32_t>();
  elements_.reset();
}

estimate::RankedColumn ColumnSample::NumberByBytes() const {
  IdTable numbers;
  estimate::RankedColumn column{
      .values = {""}, .ranks = Vector<uint32_t>(nulls_.size()), .opaque = !type_.ordered};
  for (size_t row = 0; row < nulls_.size(); ++row) {
    Poll();
    if (nulls_[row]) continue;
    std::string_view value;
    if (type_.ordered)
      value = {bytes_.data() + (row > 0 ? ends_[row - 1] : 0), bytes_.data() + ends_[row]};
    column.ranks[row] = numbers.Insert(
        XXH3_64bits(value.data(), value.size()),
        [&](uint32_t number) { return column.values[number] == value; },
        [&] { column.values.push_back(value); });
  }
  return column;
}

estimate::RankedColumn ColumnSample::Rank() const {
  estimate::RankedColumn column = NumberByBytes();
  if (!type_.ordered) return column;
  const ScratchContext scratch;
  Vector<SortItem> items(column.values.size() - 1);
  Call([&] { Sort(type_, column.values.data(), items.data(), items.size()); });

  // Different bytes can be one value: 1.0 and 1.00.
  const Vector<std::string_view> unsorted = std::exchange(column.values, {""});
  Vector<uint32_t> rank_of_number(unsorted.size());
  for (const SortItem& item : items) {
    Poll();
    if (!item.equals_previous) column.values.push_back(unsorted[item.number]);
    rank_of_number[item.number] = column.values.size() - 1;
  }
  for (uint32_t& rank : column.ranks) rank = rank_of_number[rank];
  return column;
}

std::optional<estimate::RankedArray> ColumnSample::RankElements() const {
  if (!elements_) return std::nullopt;
  return estimate::RankedArray{.elements = elements_->Rank(), .row_ends = element_ends_};
}

}  // namespace ufl::pg

#pragma once

// Reads the keys of a table, whole or from some of its pages, under the active snapshot. The caller
// has locked the table and its partitions. Everything here throws.

#include <span>
#include <vector>

#include "core/estimate/joins/key_rows.h"
#include "core/estimate/joins/quantiles.h"
#include "pg/catalog/joins/summary.h"
#include "pg/query/row_sample.h"

#include "pg/catalog/joins/key_coder.h"

namespace ufl::pg {

class KeyReader {
 public:
  // Looks at a few pages. Every column of a key must have a KeyCoder.
  KeyReader(Oid table, std::span<const Oid> parts, std::span<const std::vector<AttrNumber>> keys);

  [[nodiscard]] size_t pages() const { return pages_; }
  [[nodiscard]] double rows_per_page() const { return rows_per_page_; }
  // About the most that learning holds for a row that is read.
  [[nodiscard]] size_t BytesPerRow() const;

  [[nodiscard]] estimate::KeyRows Read(size_t most_pages);
  // These tell of what Read has read. `rows` are in order.
  [[nodiscard]] std::span<const stored::JoinPart> parts() const { return parts_; }
  [[nodiscard]] RowSample Fetch(std::span<const uint32_t> rows) const;

 private:
  struct Page {
    uint32_t part;
    BlockNumber block;
  };
  // The columns are in step with `columns_`.
  using Visitor = FunctionRef<void(Page, std::span<const HeapTupleData>, std::span<DatumColumn>)>;

  void Scan(size_t most_pages, Visitor visit) const;
  void ScanPart(uint32_t part, std::span<const BlockNumber> blocks, Visitor visit) const;
  [[nodiscard]] size_t PlaceOf(AttrNumber column);
  void AddKeys(std::span<const DatumColumn> columns, size_t count, estimate::KeyRows& rows) const;

  Oid table_;
  std::vector<stored::JoinPart> parts_;
  size_t pages_ = 0;
  double rows_per_page_ = 0;
  // First those whose levels are read, then any further ones of keys.
  std::vector<ColumnType> columns_;
  std::vector<estimate::Quantiles> levels_;
  // For each key, its columns' places and coders.
  std::vector<std::vector<std::pair<size_t, KeyCoder>>> keys_;
  // For each page and each row that was read.
  Vector<std::pair<Page, uint32_t>> page_ends_;
  Vector<OffsetNumber> offsets_;
};

}  // namespace ufl::pg

#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "core/estimate/bit_planes.h"
#include "core/estimate/column.h"
#include "core/estimate/member.h"

namespace ufl::estimate {

namespace stored {
struct Sample;
}

// What the sample says of a term, whose share is about hits / trials.
struct Evidence {
  [[nodiscard]] double Share() const { return hits > 0 ? hits / trials : 0; }

  double hits = 0;
  double trials = 0;
  // The part of the candidate rows that the sample holds, about which nothing need be guessed.
  double seen = 0;
};

// Rows drawn at random, each reduced to its cells.
class Sample : public Member {
 public:
  Sample(const stored::Sample& stored, std::span<const Column> columns, double table_rows);

  [[nodiscard]] std::optional<double> Share(const Question& question) const override;

  [[nodiscard]] size_t rows() const;
  // Of one of the table's own columns.
  [[nodiscard]] uint32_t CellOf(size_t column, size_t row) const;
  // The rows in the cells that the term touches.
  [[nodiscard]] size_t Hits(const Conjunction& term) const;
  // The rows in the cells that the predicate touches, or in those that it holds whole.
  enum class Cells : bool { kTouched, kWhole };
  [[nodiscard]] RowBits Rows(const Predicate& predicate, Cells cells) const;
  // The most that it keeps beside the stored bytes.
  [[nodiscard]] size_t WorkingBytes() const;
  // The columns know their own shares better than the sample does. So the sample tells only what
  // part of the rarest condition's rows pass the others.
  [[nodiscard]] Evidence Examine(const Conjunction& term) const;

 private:
  [[nodiscard]] CellRange RangeOf(size_t column) const;
  void Keep(const Condition& condition, RowBits& rows) const;
  [[nodiscard]] const RowBits& RowsWith(size_t item) const;

  const stored::Sample& stored_;
  std::span<const Column> columns_;
  double table_rows_;
  // Of the array elements that were asked for lately.
  mutable std::vector<RowBits> item_rows_;
  mutable size_t item_bytes_ = 0;
};

}  // namespace ufl::estimate

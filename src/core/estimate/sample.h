#pragma once

#include <cstddef>
#include <span>

#include "core/estimate/bit_planes.h"
#include "core/estimate/column.h"
#include "core/estimate/member.h"

namespace ufl::estimate {

namespace stored {
struct Sample;
}

// What the sample says of a term, whose share is about hits / trials.
struct Evidence {
  double hits = 0;
  double trials = 0;
  // The part of the candidate rows that the sample holds, about which nothing need be guessed.
  double seen = 0;
};

// Rows drawn at random, each reduced to its cells.
class Sample : public Member {
 public:
  Sample(const stored::Sample& stored, std::span<const Column> columns, double table_rows);

  [[nodiscard]] std::string_view name() const override { return "sample"; }
  [[nodiscard]] std::optional<double> Share(const Conjunction& term) const override;

  [[nodiscard]] size_t rows() const;
  // The rows in the cells that the term touches.
  [[nodiscard]] size_t Hits(const Conjunction& term) const;
  // The columns know their own shares better than the sample does. So the sample tells only what
  // part of the rarest condition's rows pass the others.
  [[nodiscard]] Evidence Examine(const Conjunction& term) const;

 private:
  [[nodiscard]] CellRange RangeOf(size_t column) const;
  void Keep(const Condition& condition, RowBits& rows) const;

  const stored::Sample& stored_;
  std::span<const Column> columns_;
  double table_rows_;
};

}  // namespace ufl::estimate

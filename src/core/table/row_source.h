#pragma once

// How the engine reads an input: a batch of rows at a time, as columns.

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "core/base/function_ref.h"

namespace ufl {

// A join key as integers that are equal exactly where the values are.
struct KeyColumn {
  const int64_t* values = nullptr;
  const bool* missing = nullptr;  // Rows that match nothing. Null if there are none.
};

// Numbers or levels.
struct ValueColumn {
  const double* high = nullptr;     // NaN for NULL.
  const double* low = nullptr;      // What `high` rounds away. Null if that is nothing.
  const uint32_t* codes = nullptr;  // Dense from 1; 0 for NULL.
};

class Batch {
 public:
  // Values are asked for late, and only for rows that join: evaluating one costs time and can fail.
  // `rows` ascend, and element i of each column belongs to rows[i].
  virtual std::span<const ValueColumn> Load(std::span<const uint32_t> rows) = 0;

  size_t size = 0;
  std::vector<KeyColumn> keys;
  // Rows that fail a filter applied after an outer join. They still keep others from being padded.
  const bool* rejected = nullptr;
  // The single row of NULLs with which an outer join pads; the last batch of its input.
  bool is_padding = false;

 protected:
  ~Batch() = default;
};

class RowSource {
 public:
  virtual ~RowSource() = default;

  // Every scan yields the same rows. A batch lasts until `consume` returns.
  virtual void Scan(FunctionRef<void(Batch&)> consume) = 0;
};

}  // namespace ufl

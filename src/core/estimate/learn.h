#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "core/base/memory.h"
#include "core/estimate/training.h"

namespace ufl::estimate {

inline constexpr size_t kMostClusters = 1024;

struct LearnOptions {
  // The model takes at most this many bytes.
  size_t budget = 2 << 20;
  // By default the budget decides these. It bounds them in any case.
  std::optional<double> sample_fraction;
  std::optional<size_t> clusters;
  // In rows of the table.
  std::optional<size_t> min_support;
  // Only the cells and the sample, which is many times quicker.
  bool only_sample = false;
  // Training rows whose values deserve cells of their own, the most deserving first.
  std::span<const uint32_t> notable_rows;
};

struct LearnedModel {
  Vector<uint8_t> bytes;  // For Model to read.
  size_t clusters = 0;
  size_t sample_rows = 0;
  size_t min_support = 0;
  // Whether the budget or the training rows allowed less than the options asked for.
  bool cut_short = false;
  // Where each row of the sample stands among the training rows.
  Vector<uint32_t> sample_origins;
};

// How many rows are worth reading.
[[nodiscard]] size_t TrainingRowsWanted(size_t budget, size_t columns);

// The same rows give the same model. Throws if the budget cannot hold even a coarse one.
[[nodiscard]] LearnedModel Learn(const TrainingRows& training, const LearnOptions& options);

}  // namespace ufl::estimate

#pragma once

// Chooses the values that a model keeps of its specimens.

#include <cstdint>
#include <vector>

#include "core/estimate/cells.h"

namespace ufl::estimate {

// What stored::Specimens holds.
struct CodedSpecimens {
  bool in_cells = false;
  uint32_t rows = 0;
  uint32_t width = 0;
  std::vector<uint32_t> ends;
  std::vector<uint32_t> missing;
  std::vector<uint8_t> values;
};

class SpecimenFitter {
 public:
  SpecimenFitter(const TrainingRows& training, const CodedTable& table);

  // How much of a budget to keep from the sample for them.
  [[nodiscard]] size_t Claim(size_t budget) const;
  // An entry for each column, of at most `rows` specimens and in about `bytes` for all. None if
  // those are too few. `needs_places` if the sample is not in the specimens' order.
  [[nodiscard]] std::vector<CodedSpecimens> Fit(size_t rows, size_t bytes, bool needs_places) const;

 private:
  struct Candidate {
    size_t column;
    double bytes_per_row;
    uint32_t width;  // 0 if it varies.
  };

  [[nodiscard]] size_t Offered(size_t column) const;
  [[nodiscard]] std::optional<std::string_view> ValueOf(size_t column, size_t specimen) const;
  [[nodiscard]] Candidate Measure(size_t column) const;
  [[nodiscard]] CodedSpecimens Take(const Candidate& candidate, size_t rows, size_t bytes) const;

  const TrainingRows& training_;
  std::span<const uint32_t> row_order_;
  // The columns whose cells don't tell their values, the narrowest first.
  std::vector<Candidate> candidates_;
  bool has_documents_ = false;
};

// Of the specimens, where there are to be places for them.
[[nodiscard]] size_t PlacedSpecimens(const std::vector<CodedSpecimens>& specimens);

}  // namespace ufl::estimate

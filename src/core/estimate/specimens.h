#pragma once

// The values of some sampled rows, on which the host can try a clause that is no set of cells. The
// specimens are the sample's rows in random order. A column keeps the values of as many of the
// first as it has room for, or of none if its cells tell them.

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "core/base/function_ref.h"
#include "core/estimate/sample.h"
#include "core/estimate/tally.h"

namespace ufl::estimate {

namespace stored {
struct Model;
}

struct SpecimenValue {
  uint32_t cell;  // 0 for NULL.
  std::string_view bytes;
};

class Specimens {
 public:
  Specimens(const stored::Model& stored, const Sample& sample, std::span<const Column> columns);

  // Whether each cell of one of the table's columns held one value in the training rows.
  [[nodiscard]] bool CellsTellValues(size_t column) const;
  // How many of the specimens have a value in the column.
  [[nodiscard]] size_t Known(size_t column) const;
  // Nothing if it was too wide to keep.
  [[nodiscard]] std::optional<SpecimenValue> Value(size_t column, size_t specimen) const;

  // Tries those of the first `known` specimens that are among the sample's `rows`, until the hits
  // are enough for an estimate or `allowance` have been tried. `passes` may give nothing to skip
  // one.
  [[nodiscard]] Tally Try(const RowBits& rows, size_t known, size_t allowance,
                          FunctionRef<std::optional<bool>(size_t specimen)> passes) const;

 private:
  [[nodiscard]] size_t PlaceOf(size_t specimen) const {
    return places_.empty() ? specimen : places_[specimen];
  }

  const stored::Model& stored_;
  const Sample& sample_;
  std::span<const Column> columns_;
  std::span<const uint32_t> places_;
};

}  // namespace ufl::estimate

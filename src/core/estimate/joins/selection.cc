#include "core/estimate/joins/selection.h"

#include <algorithm>
#include <bit>
#include <numeric>

namespace ufl::estimate {
namespace {

// Past this, a few hits would speak for rows that need not resemble them.
constexpr double kMostScaling = 3;

}  // namespace

Selection::Selection(const Synopsis& synopsis)
    : synopsis_(&synopsis), rows_(synopsis.table_rows()) {}

Selection::Selection(const Synopsis& synopsis, const Predicate& filter,
                     std::optional<double> expected)
    : synopsis_(&synopsis), filtered_(true), bins_(synopsis.keys().size()) {
  const Sample& sample = synopsis.model().sample();
  const RowBits sure = sample.Rows(filter, Sample::Cells::kWhole);
  RowBits doubtful = sample.Rows(filter, Sample::Cells::kTouched);
  Subtract(doubtful, sure);
  const double sure_rows = Add(sure);
  const size_t sure_count = places_.size();
  const double doubtful_rows = Add(doubtful);

  double passing = 0.5;
  if (expected && doubtful_rows > 0) {
    passing = std::clamp((*expected - sure_rows) / doubtful_rows, 0.0, 1.0);
  }
  masses_ = weights_;
  for (float& mass : std::span(masses_).subspan(sure_count)) mass *= passing;
  rows_ = sure_rows + passing * doubtful_rows;
  if (rows_ > 0) doubtful_share_ = passing * doubtful_rows / rows_;
  if (!expected) return;

  // A sampled row that passes is a fact. Only the others that it stands for are in doubt.
  const double seen = sure_count + passing * (places_.size() - sure_count);
  const double wanted = std::max(*expected, seen);
  if (rows_ > seen) {
    const auto scale = static_cast<float>(std::min((wanted - seen) / (rows_ - seen), kMostScaling));
    for (size_t i = 0; i < masses_.size(); ++i) masses_[i] *= scale + (1 - scale) / weights_[i];
  }
  rows_ = std::min(wanted, synopsis.table_rows());
}

double Selection::Add(const RowBits& rows) {
  size_t next = places_.size();
  places_.resize(next + CountRows(rows));
  weights_.resize(places_.size());
  const std::span<const float> all = synopsis_->weights();
  double total = 0;
  for (size_t word = 0; word < rows.size(); ++word) {
    for (uint64_t bits = rows[word]; bits != 0; bits &= bits - 1, ++next) {
      places_[next] = word * 64 + std::countr_zero(bits);
      total += weights_[next] = all[places_[next]];
    }
  }
  return total;
}

std::span<const uint16_t> Selection::bins(size_t key) const {
  const std::span<const uint16_t> all = synopsis_->keys()[key].bins;
  if (!filtered_) return all;
  if (bins_[key].empty()) {
    bins_[key].resize(places_.size());
    std::ranges::transform(places_, bins_[key].begin(), [&](uint32_t row) { return all[row]; });
  }
  return bins_[key];
}

}  // namespace ufl::estimate

#include "core/estimate/specimens_fit.h"

#include <algorithm>
#include <cmath>

#include "core/base/interrupt.h"

namespace ufl::estimate {
namespace {

// Parts of the budget. Texts and documents are known by little else, so they get more.
constexpr size_t kBudgetPerByte = 32;
constexpr size_t kBudgetPerByteWithDocuments = 3;
constexpr double kLeastDocumentBytes = 20;
// A column's table in the buffer, with its vectors' lengths and padding.
constexpr size_t kBytesPerColumn = 56;
constexpr size_t kBytesPerNumber = sizeof(uint32_t);

size_t BytesOf(const CodedSpecimens& kept) {
  return kept.values.size() + (kept.ends.size() + kept.missing.size()) * kBytesPerNumber;
}

}  // namespace

SpecimenFitter::SpecimenFitter(const TrainingRows& training, const CodedTable& table)
    : training_(training), row_order_(table.origins) {
  for (size_t index = 0; index < training.columns.size(); ++index) {
    const RankedColumn& column = training.columns[index];
    if (!column.opaque && table.columns[index].row_ends.size() == column.values.size()) continue;
    candidates_.push_back(Measure(index));
    const bool has_items = std::ranges::count(table.arrays, index, &CodedArray::column) > 0;
    has_documents_ |= !has_items && candidates_.back().bytes_per_row >= kLeastDocumentBytes;
  }
  std::ranges::stable_sort(candidates_, {}, &Candidate::bytes_per_row);
}

size_t SpecimenFitter::Offered(size_t column) const {
  const RankedColumn& ranked = training_.columns[column];
  return ranked.opaque ? ranked.specimens.size() : std::min<size_t>(training_.rows, kMostSpecimens);
}

std::optional<std::string_view> SpecimenFitter::ValueOf(size_t column, size_t specimen) const {
  const RankedColumn& ranked = training_.columns[column];
  if (ranked.opaque) return ranked.specimens[specimen];
  return ranked.values[ranked.ranks[row_order_[specimen]]];
}

SpecimenFitter::Candidate SpecimenFitter::Measure(size_t column) const {
  Poll();
  size_t bytes = 0;
  size_t narrowest = SIZE_MAX;
  size_t widest = 0;
  for (size_t specimen = 0; specimen < Offered(column); ++specimen) {
    if (training_.columns[column].ranks[row_order_[specimen]] == 0) continue;
    const size_t size = ValueOf(column, specimen).value_or("").size();
    bytes += size;
    narrowest = std::min(narrowest, size);
    widest = std::max(widest, size);
  }
  const double varying =
      static_cast<double>(bytes) / std::max<size_t>(Offered(column), 1) + kBytesPerNumber;
  if (narrowest != widest || widest == 0 || widest > varying) return {column, varying, 0};
  return {column, static_cast<double>(widest), static_cast<uint32_t>(widest)};
}

size_t SpecimenFitter::Claim(size_t budget) const {
  double wanted = 0;
  for (const Candidate& each : candidates_) wanted += each.bytes_per_row * Offered(each.column);
  return std::min(static_cast<size_t>(wanted) + training_.columns.size() * kBytesPerColumn,
                  budget / (has_documents_ ? kBudgetPerByteWithDocuments : kBudgetPerByte));
}

CodedSpecimens SpecimenFitter::Take(const Candidate& candidate, size_t rows, size_t bytes) const {
  Poll();
  CodedSpecimens kept{.width = candidate.width};
  for (; kept.rows < std::min(rows, Offered(candidate.column)); ++kept.rows) {
    const std::optional<std::string_view> value = ValueOf(candidate.column, kept.rows);
    const std::string_view text = value.value_or("");
    if (BytesOf(kept) + text.size() + kept.width + 2 * kBytesPerNumber > bytes) break;
    if (!value) kept.missing.push_back(kept.rows);
    kept.values.insert(kept.values.end(), text.begin(), text.end());
    if (kept.width > 0) kept.values.resize(size_t{kept.rows + 1} * kept.width);
    if (kept.width == 0) kept.ends.push_back(kept.values.size());
  }
  // The values that were kept would no longer stand for the others.
  return kept.missing.size() > kept.rows / 4 ? CodedSpecimens() : kept;
}

std::vector<CodedSpecimens> SpecimenFitter::Fit(size_t rows, size_t bytes,
                                                bool needs_places) const {
  const size_t columns = training_.columns.size();
  if (bytes < columns * kBytesPerColumn) return {};
  bytes -= columns * kBytesPerColumn;
  if (needs_places) {
    rows = std::min({rows, kMostSpecimens, bytes / 4 / kBytesPerNumber});
    if (rows == 0) return {};
    bytes -= rows * kBytesPerNumber;
  }
  std::vector<CodedSpecimens> all(
      columns, {.in_cells = true, .rows = needs_places ? static_cast<uint32_t>(rows) : 0});
  // A wide column gets more bytes than a narrow one, and yet fewer rows.
  const auto weight = [](const Candidate& candidate) { return std::sqrt(candidate.bytes_per_row); };
  double waiting = 0;
  for (const Candidate& candidate : candidates_) waiting += weight(candidate);
  for (const Candidate& candidate : candidates_) {
    const double part = std::min(weight(candidate) / waiting, 1.0);
    waiting -= weight(candidate);
    all[candidate.column] =
        Take(candidate, rows, static_cast<size_t>(part * static_cast<double>(bytes)));
    bytes -= BytesOf(all[candidate.column]);
  }
  return all;
}

size_t PlacedSpecimens(const std::vector<CodedSpecimens>& specimens) {
  return specimens.empty() ? 0 : std::ranges::max(specimens, {}, &CodedSpecimens::rows).rows;
}

}  // namespace ufl::estimate

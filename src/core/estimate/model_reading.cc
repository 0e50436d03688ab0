// The parts of Model that read its bytes.

#include <algorithm>
#include <cmath>

#include "core/estimate/model.h"
#include "core/estimate/stored.h"
#include "core/estimate/workloads.h"

namespace ufl::estimate {
namespace {

// Its view, and the sums that the mixture keeps for it.
constexpr size_t kBytesPerColumn = 1200;
constexpr size_t kBytesPerItem = 128;

const stored::Model& Verified(std::span<const uint8_t> bytes) {
  flatbuffers::Verifier verifier(bytes.data(), bytes.size());
  RequireIntact(stored::VerifyModelBuffer(verifier));
  const stored::Model& model = *stored::GetModel(bytes.data());
  RequireIntact(std::isfinite(model.table_rows()) && model.independent_draws() > 0 &&
                model.sample()->rows() <= model.training_rows() &&
                model.training_rows() <= model.table_rows());
  return model;
}

Weights ReadWeights(std::span<const float> numbers) {
  RequireIntact(numbers.size() == kKinds * kBlendParameters);
  Weights weights;
  for (size_t kind = 0; kind < kKinds; ++kind) {
    std::copy_n(&numbers[kind * kBlendParameters], kBlendParameters, weights.blends[kind].begin());
    RequireIntact(IsSound(weights.blends[kind]));
  }
  return weights;
}

template <class T>
size_t BytesOf(const flatbuffers::Vector<T>* vector) {
  return SpanOf(vector).size_bytes();
}

}  // namespace

Model::Model(std::span<const uint8_t> bytes)
    : stored_(Verified(bytes)),
      columns_(ReadColumns()),
      independence_(columns_),
      chow_liu_(SpanOf(stored_.tree()), columns_),
      mixture_(*stored_.mixture(), columns_),
      sample_(*stored_.sample(), columns_, table_rows()),
      specimens_(stored_, sample_, columns_),
      itemsets_(SpanOf(stored_.itemsets()), columns_),
      source_(itemsets_, sample_, columns_),
      weights_(ReadWeights(SpanOf(stored_.blends()))) {}

std::vector<Column> Model::ReadColumns() {
  std::vector<Column> columns;
  for (const stored::Column* column : *stored_.columns()) columns.emplace_back(*column);
  const uint32_t rows = stored_.training_rows();
  for (const stored::Array* array : *stored_.arrays()) {
    RequireIntact(array->column() < columns.size() && array->rare_share() >= 0 &&
                  array->rare_share() <= 1);
    const Column elements(*array->elements());
    arrays_.push_back(
        {array->column(), columns.size() + item_row_ends_.size(), array->rare_share(), elements});
    for (uint32_t cell = 0; cell < elements.cells(); ++cell) {
      item_row_ends_.push_back({0, rows - elements.RowsIn(cell), rows});
    }
  }
  for (const auto& row_ends : item_row_ends_) columns.emplace_back(std::span(row_ends));
  return columns;
}

double Model::table_rows() const { return stored_.table_rows(); }

size_t Model::table_columns() const { return stored_.columns()->size(); }

size_t Model::StoredBytes(MemberId member) const {
  if (member == kIndependence) return 0;
  if (member == kChowLiu) return BytesOf(stored_.tree());
  if (member == kMixture) {
    const stored::Mixture& mixture = *stored_.mixture();
    size_t bytes = BytesOf(mixture.weights()) + BytesOf(mixture.item_odds());
    for (const stored::MixtureColumn* column : *mixture.columns()) {
      bytes += BytesOf(column->bin_ends()) + BytesOf(column->membership());
    }
    return bytes;
  }
  if (member != kSample) return BytesOf(stored_.itemsets());
  const stored::Sample& sample = *stored_.sample();
  size_t bytes = BytesOf(sample.item_runs()) + BytesOf(sample.item_ends());
  for (const stored::SampleColumn* column : *sample.columns()) bytes += BytesOf(column->planes());
  return bytes;
}

Model::Bulk Model::BulkOf(size_t column) const {
  const auto bytes = [](const auto* vector) { return std::span(vector->Data(), BytesOf(vector)); };
  Bulk bulk{bytes(stored_.columns()->Get(column)->values()),
            bytes(stored_.sample()->columns()->Get(column)->planes()),
            bytes(stored_.mixture()->columns()->Get(column)->membership())};
  if (column < stored_.specimens()->size()) {
    bulk[3] = bytes(stored_.specimens()->Get(column)->values());
    bulk[4] = bytes(stored_.specimens()->Get(column)->ends());
  }
  return bulk;
}

size_t Model::WorkingBytes() const {
  return table_columns() * kBytesPerColumn + item_row_ends_.size() * kBytesPerItem +
         chow_liu_.WorkingBytes() + sample_.WorkingBytes() + itemsets_.WorkingBytes();
}

}  // namespace ufl::estimate

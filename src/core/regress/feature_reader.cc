#include "core/regress/feature_reader.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/base/vectorize.h"
#include "core/regress/refusals.h"

namespace ufl {
namespace {

template <class Test>
bool AnyRow(size_t rows, const Test test) {
  bool any = false;
  Vectorized([=, &any] {
    size_t count = 0;
    for (size_t i = 0; i < rows; ++i) count += test(i) ? 1 : 0;
    any = count > 0;
  });
  return any;
}

template <class IsMissing>
bool DropWhere(RowCounts& complete, const IsMissing is_missing) {
  if (!AnyRow(complete.size(), is_missing)) return false;
  Vectorized([is_missing, counts = complete.Edit()] {
    for (size_t i = 0; i < counts.size(); ++i) counts[i] &= is_missing(i) ? 0 : 1;
  });
  return true;
}

void RefuseInfinity(double value, const std::string& column) {
  if (std::isinf(value)) throw InfiniteValue(column);
}

}  // namespace

FeatureReader::FeatureReader(const CofactorSpec& spec)
    : spec_(spec),
      features_(spec.shape.features.size()),
      drops_rows_(spec.places.size() + 1),
      groups_(spec.group_by.size()),
      folds_(spec.folds) {}

void FeatureReader::Read(size_t input, Batch& batch, std::span<const uint32_t> rows, bool in_join,
                         RowCounts& complete) {
  loaded_ = batch.Load(rows);
  complete.Reset(rows.size());
  suspect_columns_.clear();
  weights_.clear();
  for (size_t column = 0; column < spec_.places.size(); ++column) {
    if (spec_.places[column].input == input && DropMissing(column, complete) && in_join) {
      drops_rows_[column] = true;
    }
  }
  if (spec_.weight && spec_.weight->input == input && ReadWeights(complete) && in_join) {
    drops_rows_.back() = true;
  }
  for (size_t index = 0; index < features_.size(); ++index) {
    if (spec_.InputOf(index) == input) FormFeature(index, rows.size());
  }
}

bool FeatureReader::DropMissing(size_t column, RowCounts& complete) {
  const ValueColumn values = Loaded(column);
  if (values.codes != nullptr) {
    return DropWhere(complete, [=](size_t i) { return values.codes[i] == 0; });
  }
  const auto is_not_finite = [=](size_t i) {
    return !(std::abs(values.high[i]) <= std::numeric_limits<double>::max());
  };
  if (!AnyRow(complete.size(), is_not_finite)) return false;
  suspect_columns_.push_back(column);
  return DropWhere(complete, [=](size_t i) { return std::isnan(values.high[i]); });
}

bool FeatureReader::ReadWeights(RowCounts& complete) {
  const double* given = loaded_[spec_.weight->position].high;
  // A bad weight counts as 1 until Check() sees it, or it could hide the row from Check().
  weights_.resize(complete.size());
  std::transform(given, given + complete.size(), weights_.begin(),
                 [](double weight) { return weight > 0 && std::isfinite(weight) ? weight : 1; });
  return DropWhere(complete, [=](size_t i) { return std::isnan(given[i]) || given[i] == 0; });
}

void FeatureReader::FormFeature(size_t index, size_t rows) {
  const Feature& factors = spec_.shape.features[index];
  FeatureValues& out = features_[index];
  const ValueColumn& a = Loaded(factors.front());
  const ValueColumn& b = Loaded(factors.back());
  if (factors.size() == 1) {
    out.values = a;
  } else if (a.codes != nullptr && b.codes != nullptr) {
    out.codes.resize(rows);
    for (size_t i = 0; i < rows; ++i) out.codes[i] = out.pairs.Insert(a.codes[i], b.codes[i]);
    out.values = {.codes = out.codes.data()};
  } else if (a.codes != nullptr || b.codes != nullptr) {
    out.values = a.codes != nullptr ? b : a;
    out.values.codes = a.codes != nullptr ? a.codes : b.codes;
  } else {
    out.high.resize(rows);
    out.low.resize(rows);
    Vectorized([&] {
      for (size_t i = 0; i < rows; ++i) {
        const DoubleDouble product = NumberAt(a, i) * NumberAt(b, i);
        out.high[i] = product.hi;
        out.low[i] = product.lo;
      }
    });
    out.values = {out.high.data(), out.low.data()};
  }
}

void FeatureReader::Check(std::span<const uint32_t> rows) const {
  for (const size_t column : suspect_columns_) {
    for (const uint32_t row : rows) {
      RefuseInfinity(Loaded(column).high[row], spec_.shape.columns[column].name);
    }
  }
  if (weights_.empty()) return;
  for (const uint32_t row : rows) {
    const double weight = loaded_[spec_.weight->position].high[row];
    if (weight < 0) throw NegativeWeight(spec_.shape.weights);
    RefuseInfinity(weight, spec_.shape.weights);
  }
}

void FeatureReader::ReadGroups(std::span<uint32_t> groups) {
  std::vector<std::vector<int64_t>> codes;
  std::vector<KeyColumn> columns;
  codes.reserve(spec_.group_by.size());
  for (const Place& place : spec_.group_by) {
    const uint32_t* loaded = loaded_[place.position].codes;
    columns.push_back({codes.emplace_back(loaded, loaded + groups.size()).data()});
  }
  groups_.Insert(columns, groups);
}

std::span<const uint32_t> FeatureReader::ReadFolds(size_t rows) {
  std::vector<ValueColumn> columns;
  for (const Place& place : spec_.fold_by) columns.push_back(loaded_[place.position]);
  return folds_.Choose(columns, rows);
}

std::array<uint32_t, 2> FeatureReader::ColumnCodes(size_t feature, uint32_t code) const {
  const KeyIndex& pairs = features_[feature].pairs;
  if (pairs.size() > 1) {
    return {static_cast<uint32_t>(pairs.Part(code, 0)), static_cast<uint32_t>(pairs.Part(code, 1))};
  }
  const bool first = spec_.shape.columns[spec_.shape.features[feature][0]].IsCategorical();
  return {first ? code : 0, first ? 0 : code};
}

std::vector<std::optional<std::string>> FeatureReader::GroupKey(uint32_t group,
                                                                LevelNamer name) const {
  std::vector<std::optional<std::string>> key(spec_.group_by.size());
  for (size_t c = 0; c < key.size(); ++c) {
    if (const int64_t code = groups_.Part(group, c); code != 0)
      key[c] = name(spec_.group_by[c], code);
  }
  return key;
}

std::vector<std::string> FeatureReader::DroppedThrough() const {
  std::vector<std::string> names;
  for (size_t c = 0; c < spec_.places.size(); ++c) {
    if (drops_rows_[c]) names.push_back(spec_.shape.columns[c].name);
  }
  if (drops_rows_.back()) names.push_back(spec_.shape.weights);
  return names;
}

}  // namespace ufl

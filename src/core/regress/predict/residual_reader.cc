#include "core/regress/predict/residual_reader.h"

#include <algorithm>

namespace ufl {

ResidualReader::ResidualReader(const Application& application)
    : application_(application),
      predictor_(application.model),
      features_(application.spec),
      levels_(application.model.columns.size(), {std::nullopt}),
      inputs_(application.model.columns.size()) {}

void ResidualReader::Read(size_t input, Batch& batch, std::span<const uint32_t> rows) {
  features_.Read(input, batch, rows, false, complete_);
  const std::vector<Place>& places = application_.spec.places;
  const auto is_here = [&](size_t c) { return places[application_.columns[c]].input == input; };
  has_label_ = places[0].input == input;
  columns_.clear();
  std::ranges::copy_if(predictor_.columns(), std::back_inserter(columns_), is_here);
  effects_.clear();
  for (const Effect& effect : predictor_.effects()) {
    if (is_here(effect.columns[0])) effects_.push_back(&effect);
  }
}

bool ResidualReader::ReadInputs(size_t i) {
  for (const size_t c : columns_) {
    const ValueColumn& values = features_.Loaded(application_.columns[c]);
    if (values.codes == nullptr) {
      inputs_[c].number = NumberAt(values, i);
      continue;
    }
    Vector<std::optional<size_t>>& levels = levels_[c];
    while (levels.size() <= values.codes[i])
      levels.push_back(application_.find_level(c, levels.size()));
    const std::optional<size_t> level = levels[values.codes[i]];
    if (!level) return false;
    inputs_[c].level = *level;
  }
  return true;
}

const RowShare& ResidualReader::At(size_t i) {
  share_.complete = complete_[i] != 0;
  share_.seen = share_.complete && ReadInputs(i);
  if (!share_.seen) return share_;
  share_.weight = features_.weights() != nullptr ? features_.weights()[i] : 1;
  share_.label =
      has_label_ ? (NumberAt(features_.Loaded(0), i) - DoubleDouble{predictor_.base()}).hi : 0;
  share_.residual = share_.label;
  share_.terms.clear();
  for (const Effect* effect : effects_) {
    const int32_t slope = effect->SlopeAt(inputs_);
    if (slope == Effect::kUnseen) share_.seen = false;
    if (slope < 0) continue;
    share_.terms.push_back({static_cast<uint32_t>(slope), effect->ValueAt(inputs_)});
    share_.residual -= predictor_.slopes()[slope] * share_.terms.back().value.hi;
  }
  return share_;
}

}  // namespace ufl

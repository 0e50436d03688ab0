#include "core/estimate/model.h"

#include <algorithm>
#include <cmath>

#include "core/base/interrupt.h"
#include "core/estimate/independence.h"
#include "core/estimate/mixture.h"
#include "core/estimate/stored.h"

namespace ufl::estimate {
namespace {

constexpr double kNormalQuantile = 1.96;

// One end of Wilson's interval: the upper if `z` is positive. Half a draw is added for continuity,
// or it would miss too often where the hits are few.
double WilsonBound(double share, double draws, double z) {
  share = std::clamp(share + std::copysign(0.5, z) / draws, 0.0, 1.0);
  const double pull = z * z / draws;
  const double spread = z * std::sqrt((share * (1 - share) + pull / 4) / draws);
  return std::clamp((share + pull / 2 + spread) / (1 + pull), 0.0, 1.0);
}

Conjunction WholeCells(Conjunction term) {
  for (Condition& condition : term) condition.values = condition.values.WholeCells();
  return term;
}

Weights ReadWeights(const stored::Weights& stored, size_t members) {
  const std::span<const float> weights = SpanOf(stored.members());
  const auto is_share = [](float number) { return number >= 0 && number <= 1.001F; };
  RequireIntact(weights.size() <= members && std::ranges::all_of(weights, is_share));
  RequireIntact(stored.shape() > 0 && stored.shape() < 1e6 && is_share(stored.shape_growth()));
  Weights read{{weights.begin(), weights.end()}, stored.shape(), stored.shape_growth()};
  read.members.resize(members, 1);  // Until they are fitted, all count alike.
  return read;
}

}  // namespace

Model::Model(std::span<const uint8_t> bytes) {
  flatbuffers::Verifier verifier(bytes.data(), bytes.size());
  RequireIntact(stored::VerifyModelBuffer(verifier));
  const stored::Model& stored = *stored::GetModel(bytes.data());
  table_rows_ = stored.table_rows();
  training_rows_ = stored.training_rows();
  independent_draws_ = stored.independent_draws();
  RequireIntact(std::isfinite(table_rows_) && independent_draws_ > 0 &&
                stored.sample()->rows() <= training_rows_ && training_rows_ <= table_rows_);

  for (const stored::Column* column : *stored.columns()) columns_.emplace_back(*column);
  members_.push_back(std::make_unique<Independence>(columns_));
  members_.push_back(std::make_unique<Mixture>(*stored.mixture(), columns_));
  sample_ = std::make_unique<Sample>(*stored.sample(), columns_, table_rows_);
  weights_ = ReadWeights(*stored.weights(), members_.size());
}

std::vector<std::string> Model::MemberNames() const {
  std::vector<std::string> names;
  names.reserve(members_.size() + 1);
  for (const auto& member : members_) names.emplace_back(member->name());
  names.emplace_back(sample_->name());
  return names;
}

Opinions Model::Consult(const Conjunction& term) const {
  Poll();
  Opinions opinions{.evidence = sample_->Examine(term)};
  for (size_t member = 0; member < members_.size(); ++member) {
    opinions.shares.push_back(weights_.members[member] > 0 ? members_[member]->Share(term)
                                                           : std::nullopt);
  }
  return opinions;
}

double Model::Share(const Predicate& predicate) const {
  double share = 0;
  for (const Conjunction& term : predicate.terms()) {
    // A column knows its own share, and no term holds more rows than its rarest condition.
    double most = 1;
    for (const auto& [column, values] : term) most = std::min(most, columns_[column].Share(values));
    share +=
        term.size() <= 1 || most == 0 ? most : std::min(Combine(Consult(term), weights_), most);
  }
  return std::min(share, 1.0);
}

ShareInterval Model::Interval(const Predicate& predicate) const {
  const auto rows = static_cast<double>(sample_->rows());
  ShareInterval sampled;
  for (const Conjunction& term : predicate.terms()) {
    Poll();
    const Conjunction whole = WholeCells(term);
    const auto touched = static_cast<double>(sample_->Hits(term));
    const bool same = std::ranges::equal(term, whole, {}, &Condition::values, &Condition::values);
    sampled.low += (same ? touched : static_cast<double>(sample_->Hits(whole))) / rows;
    sampled.high = std::min(sampled.high + touched / rows, 1.0);
  }
  if (rows >= table_rows_) return sampled;
  const double draws = std::min(rows, independent_draws_) / (1 - rows / table_rows_);
  return {WilsonBound(sampled.low, draws, -kNormalQuantile),
          WilsonBound(sampled.high, draws, kNormalQuantile)};
}

bool Model::Resolves(const Predicate& predicate) const {
  return std::ranges::all_of(predicate.terms(), [&](const Conjunction& term) {
    return std::ranges::all_of(term, [&](const Condition& condition) {
      const Column& column = columns_[condition.column];
      return column.Share(condition.values.WholeCells()) >=
             column.Share(condition.values.TouchedCells()) / 2;
    });
  });
}

double Model::UnseenShare() const { return (1 / training_rows_ - 1 / table_rows_) / 2; }

}  // namespace ufl::estimate

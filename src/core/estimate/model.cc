#include "core/estimate/model.h"

#include <algorithm>
#include <cmath>

#include "core/base/interrupt.h"
#include "core/estimate/completion.h"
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

Stacked From(MemberId member, double share) {
  Stacked stacked{share};
  stacked.weights[member] = 1;
  return stacked;
}

// Weights under which every member is asked.
Weights AskingAll(bool for_sum) {
  Weights weights;
  weights.future = true;
  if (for_sum) weights.sum.emplace().fill(1);
  for (Blend& blend : weights.blends) blend.fill(1);
  return weights;
}

void AddTerm(const Opinions& term, Opinions& sum) {
  for (size_t member = 0; member < kPriorOpinions; ++member) {
    std::optional<double>& share = sum.shares[member];
    share =
        share && term.shares[member] ? std::optional(*share + *term.shares[member]) : std::nullopt;
  }
  const double share = sum.evidence.Share() + term.evidence.Share();
  sum.evidence.hits += term.evidence.hits;
  if (share > 0) sum.evidence.trials = sum.evidence.hits / share;
  sum.kind = sum.kind == 0 || term.kind == 0 ? 0 : std::max(sum.kind, term.kind);
}

}  // namespace

std::optional<Conjunction> Model::Essence(const Conjunction& term) const {
  Conjunction essence;
  essence.reserve(term.size());
  for (const Condition& condition : term) {
    const double share = columns_[condition.column].Share(condition.values);
    if (share <= 0) return std::nullopt;
    if (share < 1) essence.push_back(condition);
  }
  return essence;
}

Opinions Model::Consult(const Conjunction& term, const Weights& weights) const {
  Poll();
  const Question question(term, source_);
  Opinions opinions{.evidence = sample_.Examine(term)};
  if (opinions.evidence.seen >= 1 && !weights.sum && !weights.future) return opinions;
  if (source_.IsOfItems(term) && question.itemsets() != nullptr) {
    opinions.kind = KindOfItems(*inclusion_exclusion_.Share(question),
                                InclusionExclusion::Doubt(*question.itemsets()));
  }
  for (size_t member = 0; member < kPriorMembers; ++member) {
    // Itemsets from the sample would tell a blend only what the sample does.
    const bool counts = weights.sum ? (*weights.sum)[member] > 0
                                    : weights.blends[opinions.kind][member] > 0 &&
                                          (opinions.kind > 0 || member < kInclusionExclusion);
    if (counts || member == kMixture) opinions.shares[member] = members_[member]->Share(question);
  }
  if (!weights.sum && opinions.kind > 0 && weights.blends[opinions.kind][kCompletion] > 0) {
    opinions.shares[kCompletion] = CompletedShare(*question.itemsets(), mixture_);
  }
  return opinions;
}

// A column knows its own share, and no term holds more rows than its rarest condition.
Stacked Model::StackTerm(const Conjunction& term, const Weights& weights) const {
  const std::optional<Conjunction> essence = Essence(term);
  if (!essence) return From(kIndependence, 0);
  double most = 1;
  for (const auto& [column, values] : *essence) {
    most = std::min(most, columns_[column].Share(values));
  }
  if (essence->size() <= 1) return From(kIndependence, most);
  Stacked stacked = Combine(Consult(*essence, weights), weights);
  stacked.share = std::min(stacked.share, most);
  return stacked;
}

// As if its parts were independent.
double Model::GuessTree(const Predicate& predicate) const {
  if (!predicate.is_tree()) return Share(predicate, kIndependence).value_or(0);
  double product = 1;
  for (const auto& part : predicate.parts()) {
    product *= predicate.needs_all() ? GuessTree(*part) : 1 - GuessTree(*part);
  }
  return predicate.needs_all() ? product : 1 - product;
}

Stacked Model::Stack(const Predicate& predicate, const Weights& weights) const {
  if (predicate.is_tree()) {
    const auto [low, high] = Sampled(predicate);
    const double unsampled = 1 / static_cast<double>(sample_.rows()) - 1 / table_rows();
    return From(kSample, std::clamp(GuessTree(predicate), low, std::max(high, unsampled / 2)));
  }
  Stacked sum = From(kIndependence, 0);
  for (const Conjunction& term : predicate.terms()) {
    const Stacked stacked = StackTerm(term, weights);
    sum.share += stacked.share;
    const double part = sum.share > 0 ? stacked.share / sum.share : 1;
    for (size_t member = 0; member < kStackedMembers; ++member) {
      sum.weights[member] = std::lerp(sum.weights[member], stacked.weights[member], part);
    }
  }
  sum.share = std::min(sum.share, 1.0);
  return sum;
}

std::optional<double> Model::Share(const Predicate& predicate, MemberId member) const {
  if (predicate.is_tree()) {
    if (member != kSample) return std::nullopt;
    const auto [low, high] = Sampled(predicate);
    return std::clamp(GuessTree(predicate), low, high);
  }
  double sum = 0;
  for (const Conjunction& term : predicate.terms()) {
    Poll();
    const std::optional<Conjunction> essence = Essence(term);
    if (!essence) continue;
    const std::optional<double> share = members_[member]->Share({*essence, source_});
    if (!share) return std::nullopt;
    sum += *share;
  }
  return std::min(sum, 1.0);
}

std::optional<Opinions> Model::Survey(const Predicate& predicate, bool for_sum) const {
  const Weights all = AskingAll(for_sum);
  std::optional<Opinions> sum;
  bool matters = false;
  for (const Conjunction& term : predicate.terms()) {
    const std::optional<Conjunction> essence = Essence(term);
    if (!essence) continue;
    matters |= essence->size() > 1;
    const Opinions opinions = Consult(*essence, all);
    if (sum) AddTerm(opinions, *sum);
    if (!sum) sum = opinions;
  }
  return matters ? sum : std::nullopt;
}

ShareInterval Model::Sampled(const Predicate& predicate) const {
  const auto share = [&](Sample::Cells cells) {
    return static_cast<double>(CountRows(sample_.Rows(predicate, cells))) /
           static_cast<double>(sample_.rows());
  };
  const bool cuts_cells = predicate.AnyCondition([](const Condition& condition) {
    return condition.values != condition.values.TouchedCells();
  });
  const double high = share(Sample::Cells::kTouched);
  return {cuts_cells ? share(Sample::Cells::kWhole) : high, high};
}

ShareInterval Model::Interval(const Predicate& predicate) const {
  const auto rows = static_cast<double>(sample_.rows());
  const ShareInterval sampled = Sampled(predicate);
  if (rows >= table_rows()) return sampled;
  const double draws =
      std::min<double>(rows, stored_.independent_draws()) / (1 - rows / table_rows());
  return {WilsonBound(sampled.low, draws, -kNormalQuantile),
          WilsonBound(sampled.high, draws, kNormalQuantile)};
}

bool Model::Resolves(const Predicate& predicate) const {
  return !predicate.AnyCondition([&](const Condition& condition) {
    const Column& column = columns_[condition.column];
    return column.Share(condition.values.WholeCells()) <
           column.Share(condition.values.TouchedCells()) / 2;
  });
}

double Model::UnseenShare() const { return (1.0 / stored_.training_rows() - 1 / table_rows()) / 2; }

}  // namespace ufl::estimate

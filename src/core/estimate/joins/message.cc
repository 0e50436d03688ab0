#include "core/estimate/joins/message.h"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>

namespace ufl::estimate {
namespace {

using Eigen::ArrayXd;

constexpr double kFlat = 1e-4;
constexpr double kTiny = 1e-200;
// Bins are taken to differ by at least this part of the square of their mean.
constexpr double kLeastDifference = 0.1;
// No hit among the sampled rows is worth so many.
constexpr double kHitsForNone = 0.5;

auto View(std::span<const double> values) {
  return Eigen::Map<const ArrayXd>(values.data(), std::ssize(values));
}

auto View(std::span<const float> values) {
  return Eigen::Map<const Eigen::ArrayXf>(values.data(), std::ssize(values)).cast<double>();
}

// What each sampled row that passes adds to the join.
ArrayXd Contributions(const Selection& table, std::span<const Factor* const> factors) {
  ArrayXd masses = View(table.masses());
  for (const Factor* factor : factors) {
    const std::span<const uint16_t> bins = table.bins(factor->key);
    for (Eigen::Index i = 0; i < masses.size(); ++i) masses[i] *= factor->values[bins[i]];
  }
  return masses;
}

// The sample's total, unless it has few hits. Then it leans on what the table would give if its
// filter and its keys were independent.
double Total(const Selection& table, std::span<const Factor* const> factors, double sampled,
             double variance) {
  if (factors.empty()) return table.rows();
  const Synopsis& synopsis = table.synopsis();
  double independent = table.rows();
  double reached = 1;
  double one_hit = synopsis.table_rows() / synopsis.weights().size() - 1;
  for (const Factor* factor : factors) {
    if (factor->mean <= 0) return 0;
    independent *= factor->mean;
    reached *= 1 - factor->unsampled;
    one_hit *= factor->mean_square / factor->mean;
  }
  const double unreached = independent * (1 - reached);
  independent -= unreached;
  if (sampled <= 0 || independent <= 0) {
    return unreached + std::min(independent, kHitsForNone * std::max(one_hit, 0.0));
  }
  const double hits = sampled * sampled / std::max(variance, kTiny);
  return unreached + sampled * std::pow(independent / sampled, 1 / (1 + hits * hits));
}

}  // namespace

Factor::Factor(const Synopsis& synopsis, size_t key, PerBin values)
    : key(key), values(std::move(values)) {
  const SynopsisKey& bins = synopsis.keys()[key];
  const ArrayXd joined = View(bins.rows) * View(this->values);
  const double total = joined.sum();
  mean = total / synopsis.table_rows();
  mean_square = (joined * View(this->values)).sum() / synopsis.table_rows();
  if (total > 0) unsampled = (joined * (1 - View(bins.weight)).max(0)).sum() / total;
}

bool Factor::IsFlat() const { return mean_square <= mean * mean * (1 + kFlat); }

Message Pass(const Selection& table, size_t key, std::span<const Factor* const> factors) {
  const SynopsisKey& bins = table.synopsis().keys()[key];
  Message message{PerBin(bins.rows.begin(), bins.rows.end())};
  if (factors.empty() && !table.is_filtered()) return message;

  const ArrayXd masses = Contributions(table, factors);
  ArrayXd means = ArrayXd::Zero(std::ssize(bins.rows));
  const std::span<const uint16_t> bin_of = table.bins(key);
  for (Eigen::Index i = 0; i < masses.size(); ++i) means[bin_of[i]] += masses[i];
  const double sampled = means.sum();
  const double squares =
      (masses.square() * View(table.weights()).inverse()).sum();  // Of the rows' values.
  const double total = Total(table, factors, sampled, masses.square().sum() - squares);

  // A one-way analysis of variance tells how much rows differ inside bins and between them.
  const auto weight = View(bins.weight);
  means /= weight.max(1);
  const double all = weight.sum();
  const double mean = std::max(sampled, total * kFlat) / all;
  const double freedom = (weight * (1 - View(bins.noise)).max(0)).sum();
  const double scatter = std::max(squares / all - mean * mean, 0.0);
  const double within = std::clamp(
      (squares - (weight * means.square()).sum()) / std::max(freedom, 1.0), 0.0, scatter);
  const double between = std::max({scatter - within, kLeastDifference * mean * mean, kTiny});
  const double prior_rows = sampled > 0 ? std::max(within / between, kFlat) : all;
  message.spread = within / std::max(mean * mean, kTiny);

  Eigen::Map<ArrayXd> rows(message.rows.data(), std::ssize(message.rows));
  const ArrayXd believed = rows / (1 + prior_rows * View(bins.noise));
  const double told = (believed * means).sum();
  const double untold = rows.sum() - believed.sum();
  // No hit in a table that is held whole: the filter may ask for rows that came since.
  if (sampled <= 0 && untold <= kFlat) {
    rows *= total / all;
    return message;
  }
  // The rest gets one mean, which keeps the total and owes nothing to bins that are held whole.
  const double rest = untold > kFlat ? std::max(total - told, 0.0) / untold : 0;
  rows = believed * means * (told > total ? total / told : 1) + (rows - believed) * rest;
  return message;
}

double RelativeVariance(const Selection& table, std::span<const Factor* const> factors) {
  if (factors.size() == 1 && !table.is_filtered()) return 0;
  const Factor& first = *factors.front();
  const Selection whole(table.synopsis());
  const ArrayXd hits = Contributions(table, factors);
  const ArrayXd sizes_of_hits = Contributions(table, factors.first(1));
  const ArrayXd sizes = Contributions(whole, factors.first(1));
  const double total = hits.sum();
  if (total <= 0) return HUGE_VAL;
  // Of a ratio estimator, since the weights add up to the rows of each bin.
  const double ratio = total / sizes.sum();
  const ArrayXd unseen = 1 - View(table.weights()).inverse();
  const double variance =
      (unseen * hits * (hits - 2 * ratio * sizes_of_hits)).sum() +
      ratio * ratio * ((1 - View(whole.weights()).inverse()) * sizes.square()).sum();
  return std::max(variance, 0.0) / (total * total) + first.unsampled * first.unsampled;
}

}  // namespace ufl::estimate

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
// Shrinking is best for one bin, but it weakens the correlation between tables in a sum over many.
// So only this part of it is done, which still leaves no bin at 0 by chance.
constexpr double kShrinking = 0.1;
constexpr Eigen::Index kNeighbours = 32;
constexpr double kMostRowsOfNeighbour = 16;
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

// By a one-way analysis of variance.
struct Variances {
  Variances(const SynopsisKey& bins, const ArrayXd& means, double mean, double squares) {
    const auto weight = View(bins.weight);
    const double freedom = (weight * (1 - View(bins.noise)).max(0)).sum();
    const double all = std::max(squares / weight.sum() - mean * mean, 0.0);
    within =
        std::clamp((squares - (weight * means.square()).sum()) / std::max(freedom, 1.0), 0.0, all);
    between = std::max({all - within, kLeastDifference * mean * mean, kTiny});
  }

  // Among the rows of one bin, and among the bins' means.
  double within;
  double between;
};

// Bins that lie side by side hold keys that are alike. This gives each the mean of its stretch,
// shrunk in turn towards `overall`. Bins that are held whole have no say.
ArrayXd NeighbourMeans(const SynopsisKey& bins, const ArrayXd& means, double prior_rows,
                       double overall) {
  const auto noise = View(bins.noise);
  const ArrayXd evidence = (noise > 0).select(noise.max(1 / kMostRowsOfNeighbour).inverse(), 0);
  ArrayXd result(means.size());
  result[0] = overall;
  for (Eigen::Index first = 1; first < means.size(); first += kNeighbours) {
    const auto stretch = Eigen::seqN(first, std::min(kNeighbours, means.size() - first));
    result(stretch) = ((evidence(stretch) * means(stretch)).sum() + prior_rows * overall) /
                      (evidence(stretch).sum() + prior_rows);
  }
  return result;
}

// Turns each bin's rows into those that pass, which add up to `total`. `prior_rows` is what the
// neighbours' mean is worth beside a bin's own sample.
void Shrink(const SynopsisKey& bins, const ArrayXd& means, double prior_rows, double total,
            Eigen::Map<ArrayXd> rows) {
  const ArrayXd doubted = rows - rows / (1 + prior_rows * View(bins.noise));
  const double all = rows.sum();
  rows = (rows - doubted) * means;
  const double told = rows.sum();
  if (told >= total) {
    rows *= total / std::max(told, kTiny);
  } else if (doubted.sum() > kFlat) {
    const ArrayXd rest =
        doubted * NeighbourMeans(bins, means, prior_rows, (total - told) / doubted.sum());
    rows += rest * ((total - told) / std::max(rest.sum(), kTiny));
  } else if (told <= 0) {
    // No hit in a table that is held whole: the filter may ask for rows that came since.
    rows = View(bins.rows) * (total / all);
  }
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
  const double squares = (masses.square() / View(table.weights())).sum();
  const double total = Total(table, factors, sampled, masses.square().sum() - squares);

  means /= View(bins.weight).max(1);
  const double all = View(bins.weight).sum();
  const double mean = std::max(sampled, total * kFlat) / all;
  const auto [within, between] = Variances(bins, means, mean, squares);
  message.spread = within / std::max(mean * mean, kTiny);
  Shrink(bins, means, sampled > 0 ? std::max(kShrinking * within / between, kFlat) : all, total,
         {message.rows.data(), std::ssize(message.rows)});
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

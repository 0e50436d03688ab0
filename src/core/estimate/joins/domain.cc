#include "core/estimate/joins/domain.h"

#include <algorithm>
#include <numeric>

#include "core/estimate/joins/key_bins.h"

namespace ufl::estimate {
namespace {

// What was seen of one bin in one column.
struct Seen {
  // By Haas and Stokes' estimator, with pages for draws: a key's rows often lie together.
  [[nodiscard]] double Distinct(double share) const {
    return visits > 0 ? present / (1 - (1 - share) * on_one_page / visits) : 0;
  }

  double rows = 0;
  double present = 0;
  double visits = 0;  // Pairs of a key and a page.
  double on_one_page = 0;
};

class Tally {
 public:
  Tally(const Census& census, size_t most_bins)
      : census_(census),
        bins_(BinKeys(census, most_bins)),
        keys_(bins_.count),
        is_closed_(bins_.count, true) {
    Vector<bool> is_listed(census.keys());
    for (size_t column = 0; column < census.columns().size(); ++column) {
      Count(census.Count(column), is_listed);
    }
    for (size_t key = 1; key < census.keys(); ++key) {
      const size_t bin = bins_.of_key[key];
      ++keys_[bin];
      if (bin > bins_.last_lone && !is_listed[key]) is_closed_[bin] = false;
    }
    for (size_t column = 0; column < seen_.size(); ++column) {
      for (size_t bin = 1; bin < bins_.count; ++bin) {
        if (!is_closed_[bin]) keys_[bin] = std::max<float>(keys_[bin], Present(column, bin));
      }
    }
    keys_[0] = 1;
  }

  [[nodiscard]] BinnedKey Result(size_t column) const {
    BinnedKey key{.keys = keys_};
    for (size_t bin = 0; bin < bins_.count; ++bin) {
      key.rows.push_back(seen_[column][bin].rows / Share(column));
      key.present.push_back(std::min<float>(Present(column, bin), keys_[bin]));
    }
    key.unique = std::all_of(seen_[column].begin() + 1, seen_[column].end(),
                             [](const Seen& seen) { return seen.rows == seen.present; });
    if (Share(column) < 1) SmoothThinBins(column, key);
    key.bins.reserve(census_.Numbers(column).size());
    for (const uint32_t number : census_.Numbers(column)) key.bins.push_back(bins_.of_key[number]);
    return key;
  }

 private:
  [[nodiscard]] double Share(size_t column) const { return census_.columns()[column].table->share; }
  [[nodiscard]] double Present(size_t column, size_t bin) const {
    const Seen& seen = seen_[column][bin];
    return Share(column) < 1 ? seen.Distinct(Share(column)) : seen.present;
  }

  void Count(const Degrees& degrees, Vector<bool>& is_listed) {
    std::vector<Seen>& bins = seen_.emplace_back(bins_.count);
    bins[0].rows = degrees.rows[0];
    for (size_t key = 1; key < census_.keys(); ++key) {
      if (degrees.rows[key] == 0) continue;
      Seen& seen = bins[bins_.of_key[key]];
      seen.rows += degrees.rows[key];
      ++seen.present;
      if (degrees.Trusted(key) > 0) is_listed[key] = true;
      if (degrees.share >= 1) continue;
      seen.visits += degrees.pages[key];
      seen.on_one_page += degrees.pages[key] == 1 ? 1 : 0;
    }
  }

  // A part of a table misses most single keys, and makes too much of the others. So the bins of
  // which it shows little get the mean degree of all such bins, or else of the column.
  void SmoothThinBins(size_t column, BinnedKey& key) const {
    const auto is_thin = [&](size_t bin) {
      return is_closed_[bin] && seen_[column][bin].visits < kPagesToTrust;
    };
    double rows = 0;
    double keys = 0;
    for (size_t bin = 1; bin < bins_.count; ++bin) {
      rows += is_thin(bin) ? seen_[column][bin].rows : 0;
      keys += is_thin(bin) ? keys_[bin] : 0;
    }
    const auto total = [](const std::vector<float>& counts) {
      return std::accumulate(counts.begin() + 1, counts.end(), 0.0);
    };
    const double usual = total(key.rows) / std::max(total(key.present), 1.0);
    const double degree = (rows + kPagesToTrust) / (keys * Share(column) + kPagesToTrust / usual);
    for (size_t bin = 1; bin < bins_.count && usual > 0; ++bin) {
      if (is_thin(bin)) key.rows[bin] = keys_[bin] * degree;
      if (key.unique) key.rows[bin] = std::min(key.rows[bin], keys_[bin]);
      if (key.unique || is_thin(bin)) key.present[bin] = std::min(key.rows[bin], keys_[bin]);
    }
  }

  const Census& census_;
  KeyBins bins_;
  std::vector<float> keys_;
  // Whether the pages that were not read can hold no other key of the bin.
  std::vector<bool> is_closed_;
  std::vector<std::vector<Seen>> seen_;
};

}  // namespace

std::vector<BinnedKey> BinDomain(std::span<const KeyOfTable> columns, size_t most_bins) {
  const Census census(columns);
  const Tally tally(census, most_bins);
  std::vector<BinnedKey> keys;
  for (size_t column = 0; column < columns.size(); ++column) keys.push_back(tally.Result(column));
  for (size_t bin = 0; bin < keys.front().rows.size(); ++bin) {
    double rows = 0;
    for (const BinnedKey& key : keys) rows += key.rows[bin];
    for (BinnedKey& key : keys) {
      key.partners.push_back(bin == 0 ? 1 : 1 + (rows - key.rows[bin]) / key.keys[bin]);
    }
  }
  return keys;
}

}  // namespace ufl::estimate

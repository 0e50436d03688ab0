#include "core/estimate/joins/join_estimator.h"

#include <xxhash.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <numeric>

namespace ufl::estimate {
namespace {

using Kind = JoinEdge::Kind;

constexpr size_t kNoTable = SIZE_MAX;
constexpr double kNoGrowth = 1.001;
constexpr size_t kMostRemembered = 2048;
// A pass takes the factors of a few keys together, and the others as independent. Or a star of
// twenty tables would need a pass for each of its thousands of joins.
constexpr size_t kLargeQuery = 8;
constexpr size_t kHugeQuery = 11;
constexpr size_t MostJointKeys(size_t tables) {
  return tables > kHugeQuery ? 1 : tables > kLargeQuery ? 2 : 4;
}
// What keys that share a bin may hide: how their degrees differ, and how far that and their rows'
// values may be correlated between two tables.
constexpr double kDegreeSpread = 0.1;
constexpr double kHiddenCorrelation = 0.25;

uint64_t Mix(uint64_t hash, uint64_t word) {
  return XXH3_64bits_withSeed(&word, sizeof word, hash);
}

void Multiply(PerBin& values, const PerBin& by) {
  std::ranges::transform(values, by, values.begin(), std::multiplies());
}

// The part of a bin's keys that have one of `rows`, if those are any of the bin's rows.
double MatchedShare(const SynopsisKey& key, size_t bin, double rows) {
  if (rows <= 0 || key.present[bin] <= 0) return 0;
  const double passing = std::min(rows / key.rows[bin], 1.0);
  const double missed = passing < 1 ? std::pow(1 - passing, key.rows[bin] / key.present[bin]) : 0;
  return key.present[bin] / key.keys[bin] * (1 - missed);
}

template <class Value, class Make>
const Value* Remember(std::unordered_map<uint64_t, Value>& known, uint64_t id, const Make& make) {
  auto found = known.find(id);
  if (found == known.end()) found = known.emplace(id, make()).first;
  return &found->second;
}

}  // namespace

PerBin JoinEstimator::Branch::Rows() const {
  PerBin rows = message.value->rows;
  for (const Known<PerBin>& fan : fans.parts) Multiply(rows, *fan.value);
  return rows;
}

size_t JoinEstimator::AddTable(Selection selection, double growth, double passing) {
  tables_.push_back({std::move(selection), growth, passing});
  return tables_.size() - 1;
}

const SynopsisKey& JoinEstimator::KeyAt(JoinEdge::End end) const {
  return tables_[end.table].selection.synopsis().keys()[end.key];
}

std::vector<JoinEdge> JoinEstimator::EdgesAt(size_t table, size_t from) const {
  std::vector<JoinEdge> found;
  for (JoinEdge edge : edges_) {
    if (edge.right.table == table) std::swap(edge.left, edge.right);
    if (edge.left.table == table && edge.right.table != from) found.push_back(edge);
  }
  return found;
}

// New rows of a table with a unique key bring new keys, which the other table's rows spread over.
double JoinEstimator::GrowthOfFan(const JoinEdge& edge) const {
  if (KeyAt(edge.right).unique) return 1;
  return tables_[edge.right.table].growth /
         (KeyAt(edge.left).unique ? tables_[edge.left.table].growth : 1);
}

JoinEstimator::Known<PerBin> JoinEstimator::SpecialFan(const JoinEdge& edge, const Branch& branch,
                                                       double scale) {
  uint64_t id = Mix(branch.message.id, static_cast<uint64_t>(edge.kind));
  id = Mix(Mix(id, std::bit_cast<uint64_t>(scale)), std::bit_cast<uint64_t>(edge.kept));
  for (const Known<PerBin>& fan : branch.fans.parts) id = Mix(id, fan.id);
  const auto make = [&] {
    const SynopsisKey& key = KeyAt(edge.right);
    PerBin fan = branch.Rows();
    fan[0] = 0;
    for (size_t bin = 0; bin < fan.size(); ++bin) {
      const double matched = MatchedShare(key, bin, fan[bin] * scale);
      const double joined = edge.kind == Kind::kLeft ? fan[bin] * scale / key.keys[bin] : 0;
      fan[bin] = edge.kind == Kind::kSemi ? matched : 1 - matched + edge.kept * joined;
    }
    return fan;
  };
  return {id, Remember(fans_, id, make)};
}

void JoinEstimator::AddFans(const JoinEdge& edge, Fans& fans) {
  const Branch branch = Grow(edge.right, edge.left.table);
  const double scale = branch.fans.scale * edge.passing * GrowthOfFan(edge);
  if (edge.kind != Kind::kInner) return fans.parts.push_back(SpecialFan(edge, branch, scale));
  const auto make = [&] {
    PerBin fan = branch.message.value->rows;
    std::ranges::transform(fan, KeyAt(edge.right).keys, fan.begin(), std::divides());
    fan[0] = 0;
    return fan;
  };
  fans.parts.push_back({branch.message.id, Remember(fans_, branch.message.id, make)});
  fans.parts.insert(fans.parts.end(), branch.fans.parts.begin(), branch.fans.parts.end());
  fans.scale *= scale;
}

std::vector<std::pair<size_t, JoinEstimator::Fans>> JoinEstimator::FansByKey(size_t table,
                                                                             size_t from) {
  std::vector<std::pair<size_t, Fans>> by_key;
  for (const JoinEdge& edge : EdgesAt(table, from)) {
    const auto found = std::ranges::find(by_key, edge.left.key, &std::pair<size_t, Fans>::first);
    AddFans(edge,
            (found != by_key.end() ? *found : by_key.emplace_back(edge.left.key, Fans())).second);
  }
  return by_key;
}

JoinEstimator::Known<Factor> JoinEstimator::FactorOf(JoinEdge::End end,
                                                     std::span<const Known<PerBin>> fans) {
  // A sum, since their order makes no difference.
  uint64_t id = 0;
  for (const Known<PerBin>& fan : fans) id += fan.id;
  id = Mix(Mix(id, end.table), end.key);
  const auto make = [&] {
    PerBin values = *fans.front().value;
    for (const Known<PerBin>& fan : fans.subspan(1)) Multiply(values, *fan.value);
    return Factor(tables_[end.table].selection.synopsis(), end.key, std::move(values));
  };
  return {id, Remember(factors_, id, make)};
}

JoinEstimator::Branch JoinEstimator::Grow(JoinEdge::End end, size_t from) {
  const Table& table = tables_[end.table];
  Branch branch{.fans = {.scale = table.passing}};
  uint64_t id = Mix(end.table, end.key);
  std::vector<const Factor*> joint;
  for (auto& [key, fans] : FansByKey(end.table, from)) {
    branch.fans.scale *= fans.scale;
    if (key == end.key) {
      branch.fans.parts = std::move(fans.parts);
      continue;
    }
    const JoinEdge::End side{end.table, static_cast<uint8_t>(key)};
    const Known<Factor> all = FactorOf(side, fans.parts);
    // In a large query one table speaks for each key, and the others only correct its mean.
    const Known<Factor> taken =
        tables_.size() > kLargeQuery ? FactorOf(side, std::span(fans.parts).first(1)) : all;
    if (taken.value->IsFlat() || joint.size() == MostJointKeys(tables_.size())) {
      branch.fans.scale *= all.value->mean;
    } else {
      branch.fans.scale *= all.value->mean / taken.value->mean;
      id = Mix(id, taken.id);
      joint.push_back(taken.value);
    }
  }
  branch.message = {id,
                    Remember(messages_, id, [&] { return Pass(table.selection, end.key, joint); })};
  return branch;
}

double JoinEstimator::Rows(size_t root, std::span<const JoinEdge> edges) {
  if (messages_.size() + fans_.size() + factors_.size() > kMostRemembered) {
    messages_.clear();
    fans_.clear();
    factors_.clear();
  }
  edges_ = edges;
  const Branch branch = Grow(EdgesAt(root, kNoTable).front().left, kNoTable);
  const PerBin rows = branch.Rows();
  const double learned =
      std::reduce(rows.begin(), rows.end()) * branch.fans.scale * tables_[root].growth;

  // New rows need not be like the old. A join that had none would pass for empty, and be looped
  // over.
  double growth = 1;
  for (const JoinEdge& edge : edges) {
    growth = std::max({growth, tables_[edge.left.table].growth, tables_[edge.right.table].growth});
  }
  return growth > kNoGrowth ? std::max(learned, (1 - 1 / growth) * RowsIfUnrelated(root, kNoTable))
                            : learned;
}

// With every table's rows spread evenly over the keys.
double JoinEstimator::RowsIfUnrelated(size_t table, size_t from) const {
  double rows = tables_[table].selection.rows() * tables_[table].passing * tables_[table].growth;
  for (const JoinEdge& edge : edges_) {
    const auto [near, far] = edge.left.table == table ? std::pair(edge.left, edge.right)
                                                      : std::pair(edge.right, edge.left);
    if (near.table != table || far.table == from || edge.kind == Kind::kAnti) continue;
    const double fan = RowsIfUnrelated(far.table, table) / tables_[far.table].growth *
                       edge.passing * GrowthOfFan({near, far}) / KeyAt(far).all_keys;
    rows *= edge.kind == Kind::kInner  ? fan
            : edge.kind == Kind::kSemi ? std::min(fan, 1.0)
                                       : std::max(fan * edge.kept, 1.0);
  }
  return rows;
}

double JoinEstimator::Matches(const JoinEdge& edge) {
  edges_ = {};
  const Branch left = Grow(edge.left, kNoTable);
  const SynopsisKey& key = KeyAt(edge.right);
  double rows = 0;
  for (size_t bin = 1; bin < key.rows.size(); ++bin) {
    rows += left.message.value->rows[bin] * key.rows[bin] / key.keys[bin];
  }
  return rows * left.fans.scale * tables_[edge.left.table].growth * GrowthOfFan(edge);
}

double JoinEstimator::HiddenError(const JoinEdge& edge) {
  const Branch left = Grow(edge.left, edge.right.table);
  const Branch right = Grow(edge.right, edge.left.table);
  const std::span<const float> keys = KeyAt(edge.left).keys;
  Branch both = left;
  AddFans(edge, both.fans);
  const PerBin rows = both.Rows();
  double shared = 0;
  for (size_t bin = 0; bin < rows.size(); ++bin) shared += keys[bin] > 1 ? rows[bin] : 0;
  return kHiddenCorrelation * shared / std::reduce(rows.begin(), rows.end()) *
         std::sqrt((left.message.value->spread + kDegreeSpread) *
                   (right.message.value->spread + kDegreeSpread));
}

double JoinEstimator::LogError(std::span<const JoinEdge> edges) {
  edges_ = edges;
  double variance = 0;
  for (const JoinEdge& edge : edges) variance += std::pow(HiddenError(edge), 2);
  for (size_t table = 0; table < tables_.size(); ++table) {
    std::vector<const Factor*> factors;
    for (const auto& [key, fans] : FansByKey(table, kNoTable)) {
      const JoinEdge::End end{static_cast<uint8_t>(table), static_cast<uint8_t>(key)};
      factors.push_back(FactorOf(end, fans.parts).value);
    }
    if (factors.empty()) continue;
    const Selection& selection = tables_[table].selection;
    variance += RelativeVariance(selection, factors) + std::pow(selection.doubtful_share(), 2);
  }
  return std::sqrt(variance);
}

}  // namespace ufl::estimate

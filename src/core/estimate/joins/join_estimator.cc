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
constexpr size_t kMostRemembered = 2048;
// A pass takes the factors of so many keys together, and the others as independent. Without a
// limit, a star of twenty tables would need a pass for each of its thousands of joins.
constexpr size_t kMostJoint = 4;
constexpr size_t kMostJointInLargeQueries = 2;
constexpr size_t kLargeQuery = 8;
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
  PerBin rows = message->rows;
  for (const PerBin* fan : fans) Multiply(rows, *fan);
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

JoinEstimator::Known<PerBin> JoinEstimator::Fan(const JoinEdge& edge) {
  const Branch branch = Grow(edge.right, edge.left.table);
  const SynopsisKey& key = KeyAt(edge.right);
  const double scale = branch.scale * edge.passing * GrowthOfFan(edge);
  const uint64_t id =
      Mix(Mix(Mix(branch.id, static_cast<uint64_t>(edge.kind)), std::bit_cast<uint64_t>(scale)),
          std::bit_cast<uint64_t>(edge.kept));
  return {id, Remember(fans_, id, [&] {
            PerBin fan = branch.Rows();
            fan[0] = 0;
            if (edge.kind == Kind::kInner) {
              for (size_t bin = 0; bin < fan.size(); ++bin) fan[bin] *= scale / key.keys[bin];
              return fan;
            }
            for (size_t bin = 0; bin < fan.size(); ++bin) {
              const double matched = MatchedShare(key, bin, fan[bin] * scale);
              const double joined = edge.kind == Kind::kLeft ? fan[bin] * scale / key.keys[bin] : 0;
              fan[bin] = edge.kind == Kind::kSemi ? matched : 1 - matched + edge.kept * joined;
            }
            return fan;
          })};
}

std::vector<JoinEstimator::Known<Factor>> JoinEstimator::Factors(std::span<const JoinEdge> edges) {
  std::vector<Known<Factor>> factors;
  uint64_t done = 0;
  for (const JoinEdge& first : edges) {
    const auto [table, key] = first.left;
    if ((done >> key & 1) != 0) continue;
    done |= uint64_t{1} << key;
    uint64_t id = Mix(table, key);
    std::vector<const PerBin*> fans;
    for (const JoinEdge& edge : edges) {
      if (edge.left.key != key) continue;
      const Known<PerBin> fan = Fan(edge);
      id = Mix(id, fan.id);
      fans.push_back(fan.value);
    }
    factors.push_back({id, Remember(factors_, id, [&] {
                         PerBin values = *fans.front();
                         for (const PerBin* fan : std::span(fans).subspan(1))
                           Multiply(values, *fan);
                         return Factor(tables_[first.left.table].selection.synopsis(),
                                       first.left.key, std::move(values));
                       })});
  }
  return factors;
}

JoinEstimator::Branch JoinEstimator::Grow(JoinEdge::End end, size_t from) {
  const Table& table = tables_[end.table];
  Branch branch{.scale = table.passing};
  std::vector<JoinEdge> edges = EdgesAt(end.table, from);
  for (const JoinEdge& edge : edges) {
    if (edge.left.key != end.key) continue;
    const Known<PerBin> fan = Fan(edge);
    branch.id = Mix(branch.id, fan.id);
    branch.fans.push_back(fan.value);
  }
  std::erase_if(edges, [&](const JoinEdge& edge) { return edge.left.key == end.key; });

  const size_t most = tables_.size() > kLargeQuery ? kMostJointInLargeQueries : kMostJoint;
  uint64_t id = Mix(end.table, end.key);
  std::vector<const Factor*> joint;
  for (const Known<Factor>& factor : Factors(edges)) {
    if (factor.value->IsFlat() || joint.size() == most) {
      branch.scale *= factor.value->mean;
    } else {
      id = Mix(id, factor.id);
      joint.push_back(factor.value);
    }
  }
  branch.message = Remember(messages_, id, [&] { return Pass(table.selection, end.key, joint); });
  branch.id = Mix(branch.id, id);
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
  return std::reduce(rows.begin(), rows.end()) * branch.scale * tables_[root].growth;
}

double JoinEstimator::Matches(const JoinEdge& edge) {
  edges_ = {};
  const Branch left = Grow(edge.left, kNoTable);
  const SynopsisKey& key = KeyAt(edge.right);
  double rows = 0;
  for (size_t bin = 1; bin < key.rows.size(); ++bin) {
    rows += left.message->rows[bin] * key.rows[bin] / key.keys[bin];
  }
  return rows * left.scale * tables_[edge.left.table].growth * GrowthOfFan(edge);
}

double JoinEstimator::HiddenError(const JoinEdge& edge) {
  const Branch left = Grow(edge.left, edge.right.table);
  const Branch right = Grow(edge.right, edge.left.table);
  const std::span<const float> keys = KeyAt(edge.left).keys;
  PerBin rows = left.Rows();
  Multiply(rows, *Fan(edge).value);
  double shared = 0;
  for (size_t bin = 0; bin < rows.size(); ++bin) shared += keys[bin] > 1 ? rows[bin] : 0;
  return kHiddenCorrelation * shared / std::reduce(rows.begin(), rows.end()) *
         std::sqrt((left.message->spread + kDegreeSpread) *
                   (right.message->spread + kDegreeSpread));
}

double JoinEstimator::LogError(std::span<const JoinEdge> edges) {
  edges_ = edges;
  double variance = 0;
  for (const JoinEdge& edge : edges) variance += std::pow(HiddenError(edge), 2);
  for (size_t table = 0; table < tables_.size(); ++table) {
    std::vector<const Factor*> factors;
    for (const Known<Factor>& factor : Factors(EdgesAt(table, kNoTable))) {
      factors.push_back(factor.value);
    }
    if (factors.empty()) continue;
    const Selection& selection = tables_[table].selection;
    variance += RelativeVariance(selection, factors) + std::pow(selection.doubtful_share(), 2);
  }
  return std::sqrt(variance);
}

}  // namespace ufl::estimate

#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "core/estimate/predicate.h"
#include "core/estimate/query_itemsets.h"

namespace ufl::estimate {

// Those before the sample make a prior. Maximum entropy is too slow to be stacked.
enum MemberId : uint8_t {
  kIndependence,
  kChowLiu,
  kMixture,
  kInclusionExclusion,
  kBayesNet,
  kSample,
  kMaxEntropy,
  kMembers,
};
inline constexpr size_t kPriorMembers = kSample;
inline constexpr size_t kStackedMembers = kMaxEntropy;
inline constexpr std::array<std::string_view, kMembers> kMemberNames = {
    "independence", "chow_liu", "mixture",    "inclusion_exclusion",
    "bayes_net",    "sample",   "max_entropy"};

// A term as the members get it. Three of them need its itemsets, which are gathered once.
class Question {
 public:
  Question(const Conjunction& term, const ItemsetSource& source) : term_(term), source_(source) {}

  [[nodiscard]] const Conjunction& term() const { return term_; }
  // Null if the term is too long.
  [[nodiscard]] const QueryItemsets* itemsets() const {
    if (!itemsets_) itemsets_ = source_.Gather(term_);
    return itemsets_ ? &*itemsets_ : nullptr;
  }

 private:
  const Conjunction& term_;
  const ItemsetSource& source_;
  mutable std::optional<QueryItemsets> itemsets_;
};

// One model in the stack of Pavlov and Smyth, "Approximate Query Answering by Model Averaging".
class Member {
 public:
  virtual ~Member() = default;

  // The share of the table's rows that satisfy the term; nothing if this member cannot tell.
  [[nodiscard]] virtual std::optional<double> Share(const Question& question) const = 0;
};

}  // namespace ufl::estimate

#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "core/estimate/bayes_net.h"
#include "core/estimate/chow_liu.h"
#include "core/estimate/column.h"
#include "core/estimate/inclusion_exclusion.h"
#include "core/estimate/independence.h"
#include "core/estimate/itemsets.h"
#include "core/estimate/max_entropy.h"
#include "core/estimate/mixture.h"
#include "core/estimate/sample.h"
#include "core/estimate/specimens.h"
#include "core/estimate/stack_fit.h"

namespace ufl::estimate {

namespace stored {
struct Model;
}

struct ShareInterval {
  double low = 0;
  double high = 0;
};

// The elements that a model knows of an array column. Cell `i` of `elements` is the model's column
// `first_item + i`.
struct ArrayItems {
  size_t column;
  size_t first_item;
  // The mean share of the elements that were left out; 0 if the training rows had no other.
  double rare_share;
  Column elements;
};

// The learned model of one table. Its answers are shares of the table's rows.
class Model {
 public:
  // A view of `bytes`, which are aligned to 8 and outlive it. Throws if they are damaged.
  explicit Model(std::span<const uint8_t> bytes);
  Model(const Model&) = delete;
  Model& operator=(const Model&) = delete;

  // No other model in this process has had the same.
  [[nodiscard]] uint64_t serial() const { return serial_; }
  [[nodiscard]] double table_rows() const;
  // The table's own, and then one for each known element of an array.
  [[nodiscard]] std::span<const Column> columns() const { return columns_; }
  [[nodiscard]] size_t table_columns() const;
  [[nodiscard]] std::span<const ArrayItems> arrays() const { return arrays_; }
  [[nodiscard]] const Sample& sample() const { return sample_; }
  [[nodiscard]] const Specimens& specimens() const { return specimens_; }
  [[nodiscard]] const Itemsets& itemsets() const { return itemsets_; }
  // Those that learning fitted.
  [[nodiscard]] const Weights& weights() const { return weights_; }
  // What a member needs of the stored bytes, beyond the columns that all of them need.
  [[nodiscard]] size_t StoredBytes(MemberId member) const;
  // Those of the stored bytes that nothing reads but a question on one of the table's columns.
  static constexpr size_t kBulkPerColumn = 5;
  using Bulk = std::array<std::span<const uint8_t>, kBulkPerColumn>;
  [[nodiscard]] Bulk BulkOf(size_t column) const;
  // About the most that it keeps beside the stored bytes.
  [[nodiscard]] size_t WorkingBytes() const;

  // The stack's estimate.
  [[nodiscard]] Stacked Stack(const Predicate& predicate, const Weights& weights) const;
  [[nodiscard]] double Share(const Predicate& predicate) const {
    return Stack(predicate, weights_).share;
  }
  // One member's; nothing if it cannot tell.
  [[nodiscard]] std::optional<double> Share(const Predicate& predicate, MemberId member) const;
  // Holds the truth at least 95 times in 100. It rests on the sample alone.
  [[nodiscard]] ShareInterval Interval(const Predicate& predicate) const;
  // Whether the cells settle most of the answer. If not, it rests on the guess that the values
  // inside a cell are evenly spread and equally frequent.
  [[nodiscard]] bool Resolves(const Predicate& predicate) const;
  // The share of a value that could have escaped the training rows; 0 if they were the table.
  [[nodiscard]] double UnseenShare() const;

  // To fit weights by: what the members say, the sum's or else the blends'. Nothing if no weights
  // could change the stack's answer.
  [[nodiscard]] std::optional<Opinions> Survey(const Predicate& predicate, bool for_sum) const;

 private:
  [[nodiscard]] std::vector<Column> ReadColumns();
  // Without the conditions that every row meets; nothing if one is met by none.
  [[nodiscard]] std::optional<Conjunction> Essence(const Conjunction& term) const;
  // Members of no weight are not asked.
  [[nodiscard]] Opinions Consult(const Conjunction& term, const Weights& weights) const;
  [[nodiscard]] Stacked StackTerm(const Conjunction& term, const Weights& weights) const;
  [[nodiscard]] ShareInterval Sampled(const Predicate& predicate) const;
  [[nodiscard]] double GuessTree(const Predicate& predicate) const;

  static inline uint64_t made_ = 0;
  uint64_t serial_ = ++made_;
  const stored::Model& stored_;
  std::vector<ArrayItems> arrays_;
  std::vector<std::array<uint32_t, kPresent + 1>> item_row_ends_;
  std::vector<Column> columns_;
  Independence independence_;
  ChowLiu chow_liu_;
  Mixture mixture_;
  InclusionExclusion inclusion_exclusion_;
  BayesNet bayes_net_;
  Sample sample_;
  Specimens specimens_;
  MaxEntropy max_entropy_;
  std::array<const Member*, kMembers> members_ = {&independence_,        &chow_liu_,  &mixture_,
                                                  &inclusion_exclusion_, &bayes_net_, &sample_,
                                                  &max_entropy_};
  Itemsets itemsets_;
  ItemsetSource source_;
  Weights weights_;
};

}  // namespace ufl::estimate

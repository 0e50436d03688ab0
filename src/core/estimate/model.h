#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/estimate/column.h"
#include "core/estimate/member.h"
#include "core/estimate/sample.h"
#include "core/estimate/stack.h"

namespace ufl::estimate {

struct ShareInterval {
  double low = 0;
  double high = 0;
};

// The learned model of one table. Its answers are shares of the table's rows.
class Model {
 public:
  // A view of `bytes`, which are aligned to 8 and outlive it. Throws if they are damaged.
  explicit Model(std::span<const uint8_t> bytes);
  Model(const Model&) = delete;
  Model& operator=(const Model&) = delete;

  [[nodiscard]] double table_rows() const { return table_rows_; }
  [[nodiscard]] std::span<const Column> columns() const { return columns_; }
  // The members that make the prior, in the order of their weights. Independence comes first.
  [[nodiscard]] std::span<const std::unique_ptr<Member>> members() const { return members_; }
  [[nodiscard]] const Sample& sample() const { return *sample_; }
  [[nodiscard]] const Weights& weights() const { return weights_; }
  [[nodiscard]] std::vector<std::string> MemberNames() const;

  // The stack's estimate.
  [[nodiscard]] double Share(const Predicate& predicate) const;
  // Holds the truth at least 95 times in 100. It rests on the sample alone.
  [[nodiscard]] ShareInterval Interval(const Predicate& predicate) const;
  // Whether the cells settle most of the answer. If not, it rests on the guess that the values
  // inside a cell are evenly spread and equally frequent.
  [[nodiscard]] bool Resolves(const Predicate& predicate) const;
  // The share of a value that could have escaped the training rows; 0 if they were the table.
  [[nodiscard]] double UnseenShare() const;

  // Members of no weight are not asked.
  [[nodiscard]] Opinions Consult(const Conjunction& term) const;

 private:
  double table_rows_;
  double training_rows_;
  double independent_draws_;
  std::vector<Column> columns_;
  std::vector<std::unique_ptr<Member>> members_;
  std::unique_ptr<Sample> sample_;
  Weights weights_;
};

}  // namespace ufl::estimate

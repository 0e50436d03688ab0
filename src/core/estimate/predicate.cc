#include "core/estimate/predicate.h"

#include <algorithm>
#include <utility>

namespace ufl::estimate {
namespace {

// False if no row is left.
bool Narrow(Conjunction& term, size_t column, const ValueSet& values) {
  const auto found = std::ranges::find(term, column, &Condition::column);
  if (found == term.end()) {
    term.push_back({column, values});
    return !values.empty();
  }
  found->values = found->values & values;
  return !found->values.empty();
}

bool Narrow(Conjunction& term, const Conjunction& other) {
  return std::ranges::all_of(
      other, [&](const Condition& each) { return Narrow(term, each.column, each.values); });
}

// Adds the rows of `term` outside `hole`, split by the first of its conditions that they fail.
void AddDifference(Conjunction term, const Conjunction& hole, std::vector<Conjunction>& pieces) {
  if (Conjunction overlap = term; !Narrow(overlap, hole)) {
    pieces.push_back(std::move(term));
    return;
  }
  for (const auto& [column, values] : hole) {
    if (Conjunction piece = term; Narrow(piece, column, ~values))
      pieces.push_back(std::move(piece));
    Narrow(term, column, values);
  }
}

const Condition* OnlyCondition(const std::vector<Conjunction>& terms) {
  return terms.size() == 1 && terms[0].size() == 1 ? terms[0].data() : nullptr;
}

size_t ConditionsIn(const std::vector<Conjunction>& terms) {
  size_t conditions = 0;
  for (const Conjunction& term : terms) conditions += term.size();
  return conditions;
}

}  // namespace

Predicate::Predicate(size_t column, ValueSet values) {
  if (!values.empty()) terms_.emplace_back().push_back({column, std::move(values)});
}

Predicate Predicate::EveryRow() {
  Predicate all;
  all.terms_.emplace_back();
  return all;
}

Predicate Predicate::Join(const Predicate& other, bool all) const {
  if (!is_tree() && !other.is_tree()) {
    std::optional<Predicate> flat = all ? Multiply(other) : Add(other);
    if (flat && (flat->terms_.size() == 1 || ConditionsIn(flat->terms_) <= kMaxConditions)) {
      return std::move(*flat);
    }
  }
  Predicate tree;
  tree.needs_all_ = all;
  tree.parts_ = is_tree() && needs_all_ == all ? parts_ : Parts{std::make_shared<Predicate>(*this)};
  tree.parts_.push_back(std::make_shared<Predicate>(other));
  return tree;
}

bool Predicate::AnyCondition(FunctionRef<bool(const Condition&)> test) const {
  return std::ranges::any_of(parts_, [&](const auto& part) { return part->AnyCondition(test); }) ||
         std::ranges::any_of(terms_,
                             [&](const auto& term) { return std::ranges::any_of(term, test); });
}

std::optional<Predicate> Predicate::Multiply(const Predicate& other) const {
  Predicate both;
  for (const Conjunction& left : terms_) {
    for (const Conjunction& right : other.terms_) {
      if (Conjunction term = left; Narrow(term, right)) both.terms_.push_back(std::move(term));
    }
    if (both.terms_.size() > kMaxTerms) return std::nullopt;
  }
  return both;
}

std::optional<Predicate> Predicate::Add(const Predicate& other) const {
  const Condition* left = OnlyCondition(terms_);
  const Condition* right = OnlyCondition(other.terms_);
  if (left != nullptr && right != nullptr && left->column == right->column) {
    return Predicate(left->column, left->values | right->values);
  }
  // Alternatives come one at a time, and a small hole cuts a term into few pieces.
  Predicate either = *this;
  for (const Conjunction& hole : other.terms_) {
    for (Conjunction& term : std::exchange(either.terms_, {})) {
      AddDifference(std::move(term), hole, either.terms_);
    }
    if (other.terms_.size() + either.terms_.size() > kMaxTerms) return std::nullopt;
  }
  either.terms_.insert(either.terms_.end(), other.terms_.begin(), other.terms_.end());
  return either;
}

}  // namespace ufl::estimate

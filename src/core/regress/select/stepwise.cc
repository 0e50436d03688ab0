#include "core/regress/select/stepwise.h"

#include <algorithm>
#include <numeric>
#include <optional>

#include "core/base/interrupt.h"
#include "core/base/vectorize.h"

namespace ufl {
namespace {

// Products, swept on the terms that are in the model (Goodnight, 1979). Its corner is then the
// residual sum of squares, and moving one term in or out is one more sweep.
class Tableau {
 public:
  explicit Tableau(const SearchSpace& space)
      : space_(space), cells_(space.products()), origins_(cells_.size()), swept_(cells_.size()) {
    std::iota(origins_.begin(), origins_.end(), 0);
  }

  // The label and these rows of another, which is all that sweeping on them needs.
  Tableau(const Tableau& whole, std::span<const size_t> rows)
      : space_(whole.space_), cells_(rows.size() + 1), origins_{0}, slopes_(whole.slopes_) {
    origins_.insert(origins_.end(), rows.begin(), rows.end());
    for (size_t i = 0; i < origins_.size(); ++i) {
      swept_.push_back(whole.swept_[origins_[i]]);
      for (size_t j = 0; j <= i; ++j) cells_(i, j) = whole.cells_(origins_[i], origins_[j]);
    }
  }

  // Takes a term out if it is in, and else puts it in, unless the others make it up.
  void Toggle(size_t row) {
    if (!swept_[row] && cells_(row, row).hi <= space_.floor(origins_[row])) return;
    Sweep(row);
    swept_[row] = !swept_[row];
    slopes_ = swept_[row] ? slopes_ + 1 : slopes_ - 1;
  }

  [[nodiscard]] bool IsSwept(size_t row) const { return swept_[row]; }
  [[nodiscard]] size_t slopes() const { return slopes_; }
  [[nodiscard]] double residual_squares() const { return std::max(cells_(0, 0).hi, 0.0); }
  [[nodiscard]] double Score() const { return space_.Score(residual_squares(), slopes_); }

 private:
  void Sweep(size_t k) {
    Poll();
    std::vector<DoubleDouble> column(cells_.size());
    Vectorized([&] {
      for (size_t i = 0; i < column.size(); ++i) column[i] = cells_(i, k);
      const DoubleDouble inverse = DoubleDouble{1} / column[k];
      for (size_t i = 0; i < column.size(); ++i) {
        const DoubleDouble factor = column[i] * inverse;
        DoubleDouble* __restrict row = &cells_(i, 0);
        for (size_t j = 0; j <= i; ++j) row[j] -= factor * column[j];
      }
      for (size_t i = 0; i < column.size(); ++i)
        cells_(i, k) = column[i] * (swept_[k] ? -inverse : inverse);
      cells_(k, k) = -inverse;
    });
  }

  const SearchSpace& space_;
  SymmetricMatrix cells_;
  std::vector<size_t> origins_;  // Each row's position in the space.
  std::vector<bool> swept_;
  size_t slopes_ = 0;
};

// Features are numbered as in the design.
class Search {
 public:
  Search(const CofactorMatrix& matrix, const Design& design, Criterion criterion)
      : matrix_(matrix), design_(design), space_(matrix, design, criterion), tableau_(space_) {}

  [[nodiscard]] bool Has(size_t feature) const { return std::ranges::count(model_, feature) > 0; }

  void Move(size_t feature) {
    for (const size_t row : RowsToToggle(feature, Aliased())) tableau_.Toggle(row);
    if (std::erase(model_, feature) == 0) model_.push_back(feature);
  }

  // Nothing if no move improves the model.
  [[nodiscard]] std::optional<size_t> BestMove(Selection selection) const {
    constexpr double kTie = 1e-7;
    const auto aliased = Aliased();
    std::optional<size_t> best;
    std::optional<size_t> redundant;
    double best_score = tableau_.Score();
    for (const size_t feature : Candidates(selection)) {
      const std::vector<size_t> rows = RowsToToggle(feature, aliased);
      Tableau trial(tableau_, rows);
      for (size_t row = 1; row <= rows.size(); ++row) trial.Toggle(row);
      if (trial.slopes() == tableau_.slopes()) {
        if (Has(feature)) redundant = feature;
      } else if (trial.Score() < best_score - kTie) {
        best_score = trial.Score();
        best = feature;
      }
    }
    return redundant ? redundant : best;
  }

  [[nodiscard]] Step Describe(std::optional<size_t> moved) const {
    Step step{.terms = static_cast<int64_t>(tableau_.slopes()) + (design_.intercept ? 1 : 0),
              .residual_squares = tableau_.residual_squares()};
    if (!moved) return step;
    step.change = Has(*moved) ? Step::Change::kAdd : Step::Change::kDrop;
    step.feature = matrix_.FeatureName(design_.features[*moved]);
    return step;
  }

 private:
  struct Row {
    size_t feature;
    size_t position;
  };

  // The model's terms that the others make up.
  [[nodiscard]] std::vector<Row> Aliased() const {
    std::vector<Row> aliased;
    for (const size_t feature : model_) {
      for (const size_t position : space_.positions(feature)) {
        if (!tableau_.IsSwept(position)) aliased.push_back({feature, position});
      }
    }
    return aliased;
  }

  // When a feature leaves, terms that it made redundant may take its place.
  [[nodiscard]] std::vector<size_t> RowsToToggle(size_t feature,
                                                 std::span<const Row> aliased) const {
    std::vector<size_t> rows = space_.positions(feature);
    if (!Has(feature)) return rows;
    std::erase_if(rows, [&](size_t row) { return !tableau_.IsSwept(row); });
    for (const Row& row : aliased) {
      if (row.feature != feature) rows.push_back(row.position);
    }
    return rows;
  }

  [[nodiscard]] const Feature& ColumnsOf(size_t feature) const {
    return matrix_.features[design_.features[feature]];
  }

  // In R's order, which settles ties: drops as the features entered, and then additions.
  [[nodiscard]] std::vector<size_t> Candidates(Selection selection) const {
    const size_t count = design_.features.size();
    std::vector<bool> blocked(count);
    for (size_t pair = 0; pair < count; ++pair) {
      for (size_t main = 0; ColumnsOf(pair).size() == 2 && main < count; ++main) {
        if (ColumnsOf(main).size() == 2) continue;
        if (std::ranges::count(ColumnsOf(pair), ColumnsOf(main)[0]) == 0) continue;
        if (Has(pair)) blocked[main] = true;
        if (!Has(main)) blocked[pair] = true;
      }
    }
    std::vector<size_t> candidates;
    if (selection != Selection::kForward) candidates = model_;
    for (size_t feature = 0; selection != Selection::kBackward && feature < count; ++feature) {
      if (!Has(feature)) candidates.push_back(feature);
    }
    std::erase_if(candidates, [&](size_t feature) { return blocked[feature]; });
    return candidates;
  }

  const CofactorMatrix& matrix_;
  const Design& design_;
  SearchSpace space_;
  Tableau tableau_;
  std::vector<size_t> model_;  // In the order of entry.
};

}  // namespace

std::vector<Step> SelectStepwise(const CofactorMatrix& matrix, Selection selection,
                                 Criterion criterion, Design& design) {
  Search search(matrix, design, criterion);
  const size_t count = design.features.size();
  for (size_t i = 0; selection == Selection::kBackward && i < count; ++i) search.Move(i);
  std::vector<Step> steps = {search.Describe(std::nullopt)};
  // Scores only fall, so this ends. The bound is for where rounding blurs them.
  while (steps.size() < 1000 + 10 * count) {
    const std::optional<size_t> move = search.BestMove(selection);
    if (!move) break;
    search.Move(*move);
    steps.push_back(search.Describe(move));
  }
  for (size_t i = 0; i < count; ++i) {
    if (!search.Has(i)) design.unselected.push_back(design.features[i]);
  }
  return steps;
}

}  // namespace ufl

#include "core/regress/select/subsets.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "core/base/error.h"
#include "core/base/interrupt.h"
#include "core/base/vectorize.h"
#include "core/regress/basis.h"

namespace ufl {
namespace {

constexpr size_t Cells(size_t rows) { return rows * (rows + 1) / 2; }

// Regresses the first `kept` rows of a packed lower triangle on a later one. `to` may be `from`.
// It does nothing, and says so, if no more than `floor` is left of that row.
template <class Scalar>
bool Eliminate(const Scalar* from, size_t row, double floor, size_t kept, Scalar* to) {
  const Scalar* pivots = from + Cells(row);
  if (!(ToDouble(pivots[row]) > floor)) return false;
  const Scalar inverse = Scalar{1} / pivots[row];
  for (size_t i = 0; i < kept; from += i + 1, to += i + 1, ++i) {
    const Scalar factor = pivots[i] * inverse;
    for (size_t j = 0; j <= i; ++j) to[j] = from[j] - factor * pivots[j];
  }
  return true;
}

// The label, then the terms of some features, with what the sure features leave of their products.
struct Layout {
  Layout(const SearchSpace& space, std::span<const size_t> features, std::span<const size_t> sure) {
    std::vector<size_t> positions = {0};
    const auto append = [&](size_t feature) {
      std::ranges::copy(space.positions(feature), std::back_inserter(positions));
    };
    for (const size_t feature : features) {
      append(feature);
      starts.push_back(positions.size());
    }
    std::ranges::for_each(sure, append);
    for (size_t i = 0; i < positions.size(); ++i) {
      floors.push_back(space.floor(positions[i]));
      for (size_t j = 0; j <= i; ++j) cells.push_back(space.products()(positions[i], positions[j]));
    }
    for (size_t row = positions.size(); row-- > starts.back();) slopes += Take(row) ? 1 : 0;
    cells.resize(Cells(starts.back()));
  }

  bool Take(size_t row) {
    Poll();
    bool taken = false;
    Vectorized([&] { taken = Eliminate(cells.data(), row, floors[row], row, cells.data()); });
    return taken;
  }

  std::vector<size_t> starts = {1};  // The first row of each feature, and then the end.
  std::vector<double> floors;
  Vector<DoubleDouble> cells;
  size_t slopes = 0;  // Of the sure features.
};

// Bounds come from the features that stand first, so those should be the least useful. This puts
// them in the reverse of the order in which a forward search would take them.
std::vector<size_t> LeastUsefulFirst(const SearchSpace& space, std::vector<size_t> features,
                                     std::vector<size_t> taken) {
  const auto sure_count = static_cast<ptrdiff_t>(taken.size());
  while (!features.empty()) {
    const Layout rest(space, features, taken);
    std::vector<double> gains(features.size());
    for (size_t f = 0; f < features.size(); ++f) {
      for (size_t row = rest.starts[f]; row < rest.starts[f + 1]; ++row) {
        const double with_label = rest.cells[Cells(row)].hi;
        const double square = rest.cells[Cells(row) + row].hi;
        if (square > rest.floors[row]) gains[f] += with_label / square * with_label;
      }
    }
    const auto best = features.begin() + (std::ranges::max_element(gains) - gains.begin());
    taken.push_back(*best);
    features.erase(best);
  }
  return {taken.rbegin(), taken.rend() - sure_count};
}

// Whether every subset's residual keeps enough digits in plain doubles.
bool DoublesSuffice(const Layout& layout) {
  const auto product = [&](size_t i, size_t j) { return layout.cells[Cells(i) + j]; };
  Factorization factorization;
  std::vector<double> squares;
  for (size_t row = 0; row < layout.starts.back(); ++row) {
    const Projection column =
        factorization.Project(std::span(layout.cells).subspan(Cells(row), row), product(row, row));
    if (!(column.residual.hi > layout.floors[row])) return false;
    factorization.Append(column);
    squares.push_back(product(row, row).hi);
  }
  return std::ranges::equal(squares, factorization.inverse_diagonal(),
                            [](double square, double inverse) { return square * inverse < 1e6; });
}

struct Subset {
  double score;
  uint32_t members;  // A bit for each feature of the layout.

  friend auto operator<=>(const Subset&, const Subset&) = default;
};

template <class Scalar>
class Search {
 public:
  Search(const SearchSpace& space, const Layout& layout, size_t top)
      : space_(space),
        layout_(layout),
        top_(top),
        triangles_(layout.starts.size()),
        scratch_(layout.cells.size()),
        to_beat_(layout.slopes + layout.starts.back() + 1) {
    for (size_t f = 0; f < triangles_.size(); ++f) triangles_[f].resize(Cells(layout.starts[f]));
    std::ranges::transform(layout.cells, triangles_.back().begin(),
                           [](DoubleDouble cell) { return ToScalar<Scalar>(cell); });
    SetBar(INFINITY);
  }

  Vector<Subset> Run() {
    Visit(triangles_.size() - 1, 0, layout_.slopes);
    std::sort_heap(best_.begin(), best_.end());
    return std::move(best_);
  }

 private:
  using Bounds = std::array<double, kMostMaybeFeatures>;

  // Below this many open features, trying all is cheaper than bounding them.
  static constexpr size_t kFewestToBound = 5;

  // A subset, and all that add some of the first `open` features to it. triangles_[open] is what it
  // leaves of those.
  void Visit(size_t open, uint32_t members, size_t slopes) {
    const double squares = ToDouble(triangles_[open][0]);
    if (squares < to_beat_[slopes]) Offer({space_.Score(squares, slopes), members});
    const bool bounded = open >= kFewestToBound;
    Bounds bounds;
    if (bounded) FindBounds(open, bounds);
    for (size_t f = open; f-- > 0;) {
      if (bounded && !(bounds[f] < to_beat_[slopes + 1])) return;
      if (const size_t added = Include(open, f); added > 0)
        Visit(f, members | 1U << f, slopes + added);
    }
  }

  // Fills triangles_[f], and returns how many terms the feature adds.
  size_t Include(size_t open, size_t f) {
    const size_t first = layout_.starts[f];
    const size_t end = layout_.starts[f + 1];
    if (end - first == 1) {
      return Eliminate(triangles_[open].data(), first, layout_.floors[first], first,
                       triangles_[f].data());
    }
    Scalar* cells = scratch_.data();
    std::copy_n(triangles_[open].begin(), Cells(end), cells);
    size_t added = 0;
    for (size_t row = end; row-- > first;) added += Take(cells, row, layout_.floors[row]) ? 1 : 0;
    std::ranges::copy_n(cells, Cells(first), triangles_[f].begin());
    return added;
  }

  // The residual with each feature and all before it.
  void FindBounds(size_t open, Bounds& bounds) {
    const size_t rows = layout_.starts[open];
    const Scalar* from = triangles_[open].data();
    Scalar* to = scratch_.data();
    *to++ = from[0];
    for (size_t i = rows - 1; i > 0; --i) {
      *to++ = from[Cells(i)];
      for (size_t j = rows - 1; j >= i; --j) *to++ = from[Cells(j) + i];
    }
    for (size_t f = 0; f < open; ++f) {
      for (size_t row = layout_.starts[f]; row < layout_.starts[f + 1]; ++row)
        Take(scratch_.data(), rows - row, layout_.floors[row]);
      bounds[f] = ToDouble(scratch_[0]);
    }
  }

  static bool Take(Scalar* cells, size_t row, double floor) {
    Poll();
    if (!kIsDoubled<Scalar> && row < 16) return Eliminate(cells, row, floor, row, cells);
    bool taken = false;
    Vectorized([&] { taken = Eliminate(cells, row, floor, row, cells); });
    return taken;
  }

  void Offer(Subset subset) {
    best_.push_back(subset);
    std::push_heap(best_.begin(), best_.end());
    if (best_.size() > top_) {
      std::pop_heap(best_.begin(), best_.end());
      best_.pop_back();
    }
    if (best_.size() == top_) SetBar(best_.front().score);
  }

  void SetBar(double score) {
    for (size_t slopes = 0; slopes < to_beat_.size(); ++slopes)
      to_beat_[slopes] = space_.SquaresToBeat(score, slopes);
  }

  const SearchSpace& space_;
  const Layout& layout_;
  size_t top_;
  std::vector<Vector<Scalar>> triangles_;
  Vector<Scalar> scratch_;
  std::vector<double> to_beat_;  // The residual that gets a subset among the best, by its slopes.
  Vector<Subset> best_;          // A heap, with the worst on top.
};

}  // namespace

void CheckMaybeCount(size_t count) {
  if (count <= kMostMaybeFeatures) return;
  throw Error(ErrorKind::kLimitExceeded,
              "best_subsets takes at most " + std::to_string(kMostMaybeFeatures) +
                  " maybe features, not " + std::to_string(count),
              "The search can take twice as long with each one.",
              "Name fewer in maybe, or fit with selection or a lasso penalty.");
}

std::vector<Design> BestSubsets(const CofactorMatrix& matrix, const Design& design,
                                std::span<const size_t> sure, Criterion criterion, size_t top) {
  std::vector<size_t> fixed;  // These two hold positions in the design.
  std::vector<size_t> maybe;
  for (size_t i = 0; i < design.features.size(); ++i)
    (std::ranges::count(sure, design.features[i]) > 0 ? fixed : maybe).push_back(i);
  CheckMaybeCount(maybe.size());
  if (matrix.rows.used == 0) return {};

  const SearchSpace space(matrix, design, criterion);
  maybe = LeastUsefulFirst(space, maybe, fixed);
  const Layout layout(space, maybe, fixed);
  std::vector<Design> designs;
  for (const Subset& subset : DoublesSuffice(layout)
                                  ? Search<double>(space, layout, top).Run()
                                  : Search<DoubleDouble>(space, layout, top).Run()) {
    std::vector<size_t>& features = designs.emplace_back(design).features;
    for (size_t f = 0; f < maybe.size(); ++f) {
      if ((subset.members >> f & 1) == 0) std::erase(features, design.features[maybe[f]]);
    }
  }
  return designs;
}

}  // namespace ufl

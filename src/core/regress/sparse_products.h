#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "core/regress/pass_state.h"

namespace ufl {

// Adds the products that involve sparse features, as sums grouped by level: no row is ever spread
// out into zeros and ones.
template <class Scalar>
class SparseProducts {
 public:
  explicit SparseProducts(PassState<Scalar>& state) : state_(state) {}

  // For the state's chunk, whose dense rows are written and whose weights are final.
  void Add(size_t node, uint32_t group);

 private:
  using Levels = std::span<const LevelShare<Scalar>>;

  void FindLevels(size_t node);
  [[nodiscard]] size_t EndOfRun(size_t first) const;
  void AddRun(size_t node, size_t first, size_t size, uint32_t group);
  template <class LevelOf>
  void AddLayer(size_t size, size_t partners, const LevelOf& level_of);

  PassState<Scalar>& state_;
  size_t senders_ = 0;          // The children that send levels.
  std::vector<Levels> levels_;  // Of each sender, for each row of the chunk.

  // A run is a stretch of rows that get equally many levels from each sender, as all rows do under
  // primary keys. Its j-th levels are its j-th layer, so that it can be summed a column at a time.
  std::vector<uint32_t> terms_;  // Layer after layer.
  std::vector<Scalar> values_;
  std::vector<size_t> partners_;  // Each layer meets this many of the first.
  std::vector<Scalar> weights_;
};

extern template class SparseProducts<double>;
extern template class SparseProducts<DoubleDouble>;

}  // namespace ufl

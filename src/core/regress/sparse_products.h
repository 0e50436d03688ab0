#pragma once

#include <cstddef>
#include <cstdint>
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
  struct Entry {
    uint32_t term;
    Scalar value;
  };

  void AddAgainstDense(size_t feature, uint32_t group);
  void AddAmongSparse(size_t node, size_t r, uint32_t group);

  PassState<Scalar>& state_;
  std::vector<size_t> senders_;  // The children that send levels.
  std::vector<uint32_t> rows_;
  std::vector<Scalar> weights_;
  std::vector<Entry> entries_;
  std::vector<size_t> partners_;
};

extern template class SparseProducts<double>;
extern template class SparseProducts<DoubleDouble>;

}  // namespace ufl

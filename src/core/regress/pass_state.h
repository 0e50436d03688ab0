#pragma once

// What the pass up the tree and the pass down it share. See pass_layout.h for the method.

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "core/join/join_walk.h"
#include "core/regress/feature_reader.h"
#include "core/regress/pass_layout.h"
#include "core/regress/row_block.h"
#include "core/regress/running_sums.h"
#include "core/table/buckets.h"

namespace ufl {

// Rows are laid out this many at a time, so that they stay in the nearest cache, and sums in plain
// double stay short.
constexpr size_t kChunkRows = 128;

// The mean of a sparse term over the rows of a key.
template <class Scalar>
struct LevelShare {
  uint32_t feature;
  uint32_t code;
  Scalar value;
};

// What a subtree tells its parent of each key. All of it is about complete rows only.
template <class Scalar>
struct UpMessage {
  KeyCounts counts;
  Vector<Scalar> mean_weights;  // If the weights are in the subtree.
  RowBlock means;               // The weight, then the subtree's dense features.
  Buckets<LevelShare<Scalar>> levels;

  [[nodiscard]] Scalar Weight(size_t key) const {
    const auto count = ToScalar<Scalar>(counts[key]);
    return mean_weights.empty() ? count : count * mean_weights[key];
  }
};

template <class Scalar>
class PassState {
 public:
  PassState(JoinWalk& walk, const CofactorSpec& spec);

  // Loads a batch, and counts the complete rows of the subtree's join that each of its rows is in.
  void Read(size_t node, Batch& batch, const JoinedRows& joined, bool in_join);

  // The rest work on one chunk: these rows of the batch, which ascend and whose counts are not 0.
  void TakeChunk(size_t node, const JoinedRows& joined, std::span<const uint32_t> chunk_rows);
  // Writes the node's dense features, shifted, into `row` from this column on.
  void WriteOwn(size_t node, size_t column, uint32_t group = 0);
  // Writes the means of the node's c-th child likewise.
  void WriteChild(size_t node, size_t c, size_t column);
  // The value of one of the node's sparse features in row r of the chunk.
  [[nodiscard]] LevelShare<Scalar> OwnLevel(size_t feature, size_t r) const {
    const ValueColumn& values = reader.feature(feature);
    return {static_cast<uint32_t>(feature), values.codes[picks[r]],
            values.high != nullptr ? ToScalar<Scalar>(NumberAt(values, picks[r])) : Scalar{1}};
  }
  // Starts a node: `row` gets this many columns, of which the first is 1.
  void ResetRow(size_t columns);

  JoinWalk& walk;
  const JoinTree& tree;
  const CofactorSpec& spec;
  const PassLayout layout;
  FeatureReader reader;
  RunningSums sums;
  std::vector<UpMessage<Scalar>> messages;

  RowCounts counts;  // Of the batch.

  std::span<const uint32_t> picks;  // Of the chunk, as all below.
  std::vector<std::span<const uint32_t>> child_keys;
  std::vector<Scalar> weights;  // Of the subtree's complete rows that each row is in.
  RowBlock row;
  Dice dice;

 private:
  // Whether the chunk is a run of the batch's rows, as it is when none is dropped.
  [[nodiscard]] bool IsUnbroken() const { return picks.back() - picks.front() + 1 == picks.size(); }

  std::vector<std::array<uint32_t, kChunkRows>> picked_keys_;
};

extern template class PassState<double>;
extern template class PassState<DoubleDouble>;

// Fills the state's messages.
template <class Scalar>
void PassUp(PassState<Scalar>& state);

// Fills the state's sums.
template <class Scalar>
void PassDown(PassState<Scalar>& state);

}  // namespace ufl

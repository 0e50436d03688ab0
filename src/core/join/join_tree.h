#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace ufl {

enum class JoinKind : uint8_t { kInner, kLeft, kSemi, kAnti };

struct JoinInput {
  std::string name;
  double size = 0;  // Only compared with that of other inputs.
  // The class of each key column, each class once. Columns of one class must be equal.
  std::vector<int> classes;
  // All but an inner input hang from a given parent, by the classes that only those two have.
  JoinKind kind = JoinKind::kInner;
  size_t parent = 0;
};

struct JoinNode {
  size_t input = 0;
  std::string name;
  JoinKind kind = JoinKind::kInner;
  size_t parent = 0;
  std::vector<size_t> children;
  // The key columns that join it to its parent, on either side. None in a cross product.
  std::vector<size_t> key;
  std::vector<size_t> parent_key;

  // A semi or anti join only filters its parent.
  [[nodiscard]] bool IsFilter() const { return kind == JoinKind::kSemi || kind == JoinKind::kAnti; }
};

// The root comes first, and each subtree is contiguous.
using JoinTree = std::vector<JoinNode>;

// A tree in which the inputs that share a class are connected, if there is one. Its root is the
// largest input that can be. Where an input could hang from several, it takes the deepest, which
// spares the root a look-up for every row: store hangs from weather(store, day), not from the
// facts.
[[nodiscard]] std::optional<JoinTree> BuildJoinTree(const std::vector<JoinInput>& inputs);

// The inputs that GYO reduction leaves: those on cycles and between them. Empty without a cycle.
[[nodiscard]] std::vector<size_t> CyclicCore(const std::vector<JoinInput>& inputs);

}  // namespace ufl

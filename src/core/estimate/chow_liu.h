#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/estimate/column.h"
#include "core/estimate/member.h"

namespace ufl::estimate {

class BitReader;

// Each column depends on one other, its parent. Only the columns on the paths from a term's own to
// their roots need summing out. Inside a bin, rows are spread as the column's cells say.
class ChowLiu : public Member {
 public:
  // No bytes stand for a tree without edges.
  ChowLiu(std::span<const uint8_t> stored, std::span<const Column> columns);

  [[nodiscard]] std::optional<double> Share(const Question& question) const override;
  [[nodiscard]] size_t WorkingBytes() const;

 private:
  static constexpr uint32_t kNone = UINT32_MAX;

  struct Node {
    uint32_t column;
    uint32_t parent;
    std::vector<uint32_t> ends;
    // P(bin | the parent's bin), with a line for each of those; of a root, P(bin).
    std::vector<float> chances;
  };

  void ReadNode(BitReader& in, uint32_t column);
  [[nodiscard]] double BinShare(const Node& node, size_t bin, const ValueSet* values) const;

  std::span<const Column> columns_;
  std::vector<Node> nodes_;  // Parents first.
  std::vector<uint32_t> node_of_column_;
};

}  // namespace ufl::estimate

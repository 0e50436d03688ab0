#include "pg/planner/joins/key_edges.h"

#include <algorithm>
#include <optional>
#include <tuple>
#include <utility>

namespace ufl::pg {
namespace {

using End = estimate::JoinEdge::End;

class EdgeFinder {
 public:
  EdgeFinder(const JoinShape& shape, std::span<const JoinInput> inputs)
      : shape_(shape), inputs_(inputs) {}

  [[nodiscard]] std::vector<KeyEdge> Run() const {
    const std::vector<End> ends = UsedKeys();
    std::vector<KeyEdge> edges;
    for (size_t a = 0; a < ends.size(); ++a) {
      for (const End b : std::span(ends).subspan(a + 1)) {
        if (std::optional<KeyEdge> edge = Between(ends[a], b)) {
          edges.push_back(IsUnique(b) && !IsUnique(ends[a]) ? edge->From(b.table) : *edge);
        }
      }
    }
    std::ranges::stable_sort(edges, {}, [&](const KeyEdge& edge) {
      return std::tuple(-std::ssize(edge.pairs), !IsUnique(edge.left),
                        Kept(edge.left) * Kept(edge.right));
    });
    return edges;
  }

 private:
  [[nodiscard]] const JoinedTable& TableAt(End end) const { return *inputs_[end.table].joined(); }
  [[nodiscard]] const stored::JoinKey& KeyAt(End end) const {
    return *TableAt(end).summary()->keys()->Get(end.key);
  }
  [[nodiscard]] const estimate::SynopsisKey& BinsAt(End end) const {
    return TableAt(end).synopsis().keys()[end.key];
  }
  [[nodiscard]] bool IsUnique(End end) const { return BinsAt(end).unique; }
  [[nodiscard]] double Kept(End end) const {
    const RelOptInfo& rel = *shape_.tables[end.table];
    return rel.baserestrictinfo == NIL ? 1 : rel.rows / TableAt(end).synopsis().table_rows();
  }

  // The place of a column among the operands, or their number.
  static size_t Find(const JoinShape::Equated& same, End end, AttrNumber column) {
    return std::ranges::find_if(same.operands,
                                [&](const JoinShape::Operand& operand) {
                                  return operand.tables == Only(end.table) &&
                                         operand.column == column;
                                }) -
           same.operands.begin();
  }

  [[nodiscard]] std::vector<End> UsedKeys() const {
    std::vector<End> ends;
    for (size_t table = 0; table < inputs_.size(); ++table) {
      const JoinedTable* joined = inputs_[table].joined();
      for (size_t key = 0; joined != nullptr && key < joined->synopsis().keys().size(); ++key) {
        const End end{static_cast<uint8_t>(table), static_cast<uint8_t>(key)};
        if (std::ranges::any_of(shape_.equated, [&](const JoinShape::Equated& same) {
              return Find(same, end, KeyAt(end).columns()->Get(0)) < same.operands.size();
            })) {
          ends.push_back(end);
        }
      }
    }
    return ends;
  }

  [[nodiscard]] std::optional<JoinShape::Pair> PairOf(End a, End b, size_t part) const {
    for (size_t i = 0; i < shape_.equated.size(); ++i) {
      const JoinShape::Equated& same = shape_.equated[i];
      const size_t first = Find(same, a, KeyAt(a).columns()->Get(part));
      const size_t second = Find(same, b, KeyAt(b).columns()->Get(part));
      if (std::max(first, second) == same.operands.size()) continue;
      return JoinShape::Pair{static_cast<uint16_t>(i), static_cast<uint16_t>(first),
                             static_cast<uint16_t>(second)};
    }
    return std::nullopt;
  }

  [[nodiscard]] std::optional<KeyEdge> Between(End a, End b) const {
    if (a.table == b.table || KeyAt(a).domain() != KeyAt(b).domain() ||
        TableAt(a).summary().generation() != TableAt(b).summary().generation() ||
        KeyAt(a).columns()->size() != KeyAt(b).columns()->size() ||
        !HaveSameBins(BinsAt(a), BinsAt(b))) {
      return std::nullopt;
    }
    KeyEdge edge{a, b};
    for (size_t part = 0; part < KeyAt(a).columns()->size(); ++part) {
      const std::optional<JoinShape::Pair> pair = PairOf(a, b, part);
      if (!pair) return std::nullopt;
      const int condition = shape_.equated[pair->equated].condition;
      const int special = condition == kNone ? kNone : shape_.conditions[condition].special;
      if (std::exchange(edge.special, special) != special && part > 0) return std::nullopt;
      edge.pairs.push_back(*pair);
    }
    return edge;
  }

  const JoinShape& shape_;
  std::span<const JoinInput> inputs_;
};

}  // namespace

KeyEdge KeyEdge::From(size_t table) const {
  KeyEdge edge = *this;
  if (left.table != table) std::swap(edge.left, edge.right);
  return edge;
}

std::vector<KeyEdge> FindKeyEdges(const JoinShape& shape, std::span<const JoinInput> inputs) {
  return EdgeFinder(shape, inputs).Run();
}

}  // namespace ufl::pg

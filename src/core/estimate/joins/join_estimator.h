#pragma once

// The rows of a tree of joins, by passing messages between the synopses of its tables.

#include <cstdint>
#include <span>
#include <unordered_map>
#include <utility>
#include <vector>

#include "core/estimate/joins/message.h"

namespace ufl::estimate {

// An equality of two keys of one domain.
struct JoinEdge {
  // All but the first keep or test the rows of `left`, which must lie nearer to the root.
  enum class Kind : uint8_t { kInner, kLeft, kSemi, kAnti };
  struct End {
    uint8_t table;
    uint8_t key;
  };

  End left;
  End right;
  Kind kind = Kind::kInner;
  // The part of the matches that pass the join's other conditions.
  double passing = 1;
  // Of a left join, the part of the matches that pass a later filter which padded rows all pass.
  double kept = 1;
};

// It serves one query, and remembers its messages, which many of the query's joins share.
class JoinEstimator {
 public:
  // Returns the table's number. Since the synopsis was built the table has grown by `growth`, and
  // filters that the selection knows nothing of keep `passing` of its rows.
  size_t AddTable(Selection selection, double growth = 1, double passing = 1);

  // The edges form a tree. Where a table has too many keys to take together, those of earlier edges
  // come first.
  [[nodiscard]] double Rows(size_t root, std::span<const JoinEdge> edges);
  // The rows that an index on the right key finds for all of the left table's, before any filter.
  [[nodiscard]] double Matches(const JoinEdge& edge);
  // The standard error of the logarithm of Rows, for inner joins.
  [[nodiscard]] double LogError(std::span<const JoinEdge> edges);

 private:
  struct Table {
    Selection selection;
    double growth;
    double passing;
  };
  // Something remembered, and a hash of the tree that it tells of.
  template <class Value>
  struct Known {
    uint64_t id;
    const Value* value;
  };
  // For each bin, the rows that one row becomes: the product of all these. Constants are kept
  // apart, so that joins which differ only in those share what is remembered.
  struct Fans {
    std::vector<Known<PerBin>> parts;
    double scale = 1;
  };
  // A table with the tables behind it. The fans are those of the tables on the message's own key.
  struct Branch {
    // Without the scale.
    [[nodiscard]] PerBin Rows() const;

    Known<Message> message;
    Fans fans;
  };

  // The edges at a table, with that table on their left, but for the one that leads to `from`.
  [[nodiscard]] std::vector<JoinEdge> EdgesAt(size_t table, size_t from) const;
  [[nodiscard]] Branch Grow(JoinEdge::End end, size_t from);
  void AddFans(const JoinEdge& edge, Fans& fans);
  [[nodiscard]] Known<PerBin> SpecialFan(const JoinEdge& edge, const Branch& branch, double scale);
  // For each key by which a table joins, in the order of the edges.
  [[nodiscard]] std::vector<std::pair<size_t, Fans>> FansByKey(size_t table, size_t from);
  [[nodiscard]] Known<Factor> FactorOf(JoinEdge::End end, std::span<const Known<PerBin>> fans);
  [[nodiscard]] const SynopsisKey& KeyAt(JoinEdge::End end) const;
  [[nodiscard]] double GrowthOfFan(const JoinEdge& edge) const;
  [[nodiscard]] double RowsIfUnrelated(size_t table, size_t from) const;
  [[nodiscard]] double HiddenError(const JoinEdge& edge);

  std::vector<Table> tables_;
  std::span<const JoinEdge> edges_;
  std::unordered_map<uint64_t, Message> messages_;
  std::unordered_map<uint64_t, PerBin> fans_;
  std::unordered_map<uint64_t, Factor> factors_;
};

}  // namespace ufl::estimate

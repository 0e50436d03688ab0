#pragma once

// Counts what documents say, such as "the key `kind` has the value `alarm`". Few documents fit in a
// budget, but the counts of many do. A fact is a hash, and belongs to a topic, such as "the value
// of `kind`", whose rare facts are known only by their mean share.

#include <cstdint>
#include <memory>
#include <vector>

namespace ufl::estimate {

struct Fact {
  uint32_t topic;
  uint32_t hash;
};

// Of a fact, or under a topic's own hash, of each of its facts that were left out.
struct FactShare {
  uint32_t hash;
  float share;
};

class FactCounter {
 public:
  FactCounter();
  FactCounter(FactCounter&&) noexcept;
  FactCounter& operator=(FactCounter&&) noexcept;
  ~FactCounter();

  // A row that stands for `share` of the table has this fact. Saying so twice counts once.
  void Add(uint32_t row, double share, Fact fact);
  // At most `limit`, in the order of their hashes.
  [[nodiscard]] std::vector<FactShare> Frequent(size_t limit, double table_rows) const;

 private:
  struct Counts;
  std::unique_ptr<Counts> counts_;
};

}  // namespace ufl::estimate

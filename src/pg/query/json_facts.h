#pragma once

// The facts of a jsonb document: each key that it has, and each scalar under its path.

#include <cstdint>
#include <string_view>
#include <vector>

#include "core/estimate/fact_counter.h"
#include "pg/backend/server.h"

namespace ufl::pg {

// A place in the documents of one column. All the elements of an array share one.
class JsonPath {
 public:
  [[nodiscard]] static JsonPath OfColumn(AttrNumber column) { return JsonPath(column); }

  [[nodiscard]] JsonPath Under(std::string_view key) const { return JsonPath(Has(key).hash); }
  [[nodiscard]] JsonPath Elements() const { return JsonPath(Hash('e')); }

  // Every document that is not NULL has this of its root.
  [[nodiscard]] estimate::Fact Exists() const { return {Hash('t'), Hash('x')}; }
  [[nodiscard]] estimate::Fact Has(std::string_view key) const {
    return {Hash('K'), Hash('k', key)};
  }
  // A scalar goes by its text, as `->>` gives it.
  [[nodiscard]] estimate::Fact Is(std::string_view text) const {
    return {Hash('V'), Hash('v', text)};
  }

 private:
  explicit JsonPath(uint32_t hash) : hash_(hash) {}
  [[nodiscard]] uint32_t Hash(char kind, std::string_view text = "") const;

  uint32_t hash_;
};

enum class WhichFacts : bool { kScalars, kAll };

// Of a document that stands at `root`; of a very large one, some. Throws.
[[nodiscard]] std::vector<estimate::Fact> FactsOf(Datum document, JsonPath root, WhichFacts which);

// Counts the facts of one of `rows` sampled rows, which is the specimen of that number, if it is
// among those that stand for the rest. Throws.
void CountFacts(AttrNumber column, Datum document, uint32_t specimen, uint32_t rows,
                estimate::FactCounter& counter);

}  // namespace ufl::pg

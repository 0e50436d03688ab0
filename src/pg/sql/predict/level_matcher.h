#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/regress/cofactor_matrix.h"
#include "core/table/dictionary.h"
#include "pg/backend/server.h"

namespace ufl::pg {

// Finds values among the levels of a model's column, by the equality of that column's type: 1.0 is
// 1.00, and citext ignores case. This throws, and never longjmps.
class LevelMatcher {
 public:
  // The values are of this base type, which need not be the column's.
  LevelMatcher(const Column& column, Oid type);

  // Nothing for a level that the model has not seen.
  [[nodiscard]] std::optional<size_t> Find(Datum value);

 private:
  [[nodiscard]] std::string_view Bytes(const Datum& value) const;
  [[nodiscard]] std::optional<size_t> Search(Datum value) const;
  [[nodiscard]] std::optional<size_t> SearchByEquality(const std::string& text) const;

  const Column& column_;
  Oid type_;
  int16 length_ = 0;
  bool by_value_ = false;
  std::optional<Dictionary> met_;  // The bytes of values that were looked for.
  Vector<std::optional<size_t>> answers_;
};

}  // namespace ufl::pg

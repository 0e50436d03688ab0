#pragma once

// Values as the levels of a categorical column: their text, and their order. Everything here
// throws, and never longjmps.

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "core/regress/cofactor_matrix.h"
#include "pg/query/scan/value_coder.h"

namespace ufl::pg {

// Has values written alike whatever the session's DateStyle, TimeZone and the like, until
// AtEOXact_GUC gets the result. This one may longjmp.
[[nodiscard]] int UsePortableFormats();

// `type` is a base type, here and below.
[[nodiscard]] std::string LevelTextOf(Oid type, Datum value);
[[nodiscard]] bool IsCategoricalByDefault(Oid type);

// A column of this type without levels yet. An error if its values can't be hashed and sorted.
[[nodiscard]] Column CategoricalColumn(const std::string& name, Oid type, Oid collation);

[[nodiscard]] std::vector<size_t> RankLevels(const Column& column,
                                             std::span<const std::string_view> levels);

// As a LevelOrder.
inline constexpr auto kLevelOrder = &RankLevels;

[[nodiscard]] Oid TypeOfLevels(const Column& column);
[[nodiscard]] Oid CollationOfLevels(const Column& column);
[[nodiscard]] Datum LevelValue(Oid type, const std::string& level);

class LevelDecoder {
 public:
  // With `drops_nan`, NaN counts as NULL.
  LevelDecoder(Oid type, Oid collation, bool drops_nan);

  // The result lasts until the next call.
  const uint32_t* Decode(const DatumColumn& column, std::span<const uint32_t> rows);
  // The same whatever the session's DateStyle, TimeZone and the like.
  [[nodiscard]] std::string Text(uint32_t code) const;

 private:
  [[nodiscard]] bool IsNan(uint32_t code) const;

  Oid type_;
  bool drops_nan_;
  ValueCoder coder_;
  uint32_t nan_code_ = 0;
  std::vector<uint32_t> codes_;
};

}  // namespace ufl::pg

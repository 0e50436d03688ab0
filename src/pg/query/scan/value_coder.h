#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "core/base/array.h"
#include "core/table/dictionary.h"
#include "core/table/id_table.h"
#include "pg/query/equality.h"
#include "pg/query/scan/datum_batch.h"

namespace ufl::pg {

// Gives equal values one integer. The inputs that share a class of keys share its coder, and
// their types may differ as far as the equality allows. This throws, and never longjmps.
class ValueCoder {
 public:
  // Coding a column that is only looked up in others needs no memory for its values.
  enum class Unknown : bool { kIsAdded, kIsMissing };

  // With `keeps_values`, Value() gives the first value that had each code.
  ValueCoder(const Equality& equality, bool keeps_values);

  // Codes from 1, and 0 for what is missing. `type` is a base type.
  void Encode(Oid type, const DatumColumn& column, std::span<const uint32_t> rows, Unknown unknown,
              uint32_t* codes);

  // Integers and floats are their own keys, and need no codes.
  [[nodiscard]] bool IsDirect() const {
    return form_ == CanonicalForm::kInteger || form_ == CanonicalForm::kFloat;
  }
  static void WriteDirect(Oid type, std::span<const Datum> values, int64_t* keys);

  // It lasts until the next Encode().
  [[nodiscard]] Datum Value(uint32_t code) const;
  [[nodiscard]] uint32_t count() const { return starts_.size(); }

 private:
  void Canonicalize(Oid type, const DatumColumn& column, std::span<const uint32_t> rows);
  void EncodeByOperator(const DatumColumn& column, std::span<const uint32_t> rows, Unknown unknown,
                        uint32_t* codes);
  void Keep(Datum value);

  CanonicalForm form_;
  Oid collation_;
  bool keeps_values_;
  Dictionary dictionary_;
  std::vector<std::string_view> canonical_;
  std::vector<int64_t> direct_;
  Vector<char> decimals_;

  IdTable ids_;
  FmgrInfo hash_{};
  FmgrInfo equals_{};

  Oid type_ = InvalidOid;
  int16 length_ = 0;
  bool by_value_ = false;
  Array<Datum> words_;  // The values that are kept, aligned.
  Array<size_t> starts_;
};

}  // namespace ufl::pg

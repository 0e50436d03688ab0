#include "pg/sql/predict/level_matcher.h"

#include <algorithm>

#include "pg/backend/values.h"
#include "pg/query/scan/levels.h"

extern "C" {
#include <utils/typcache.h>
}

namespace ufl::pg {
namespace {

constexpr size_t kMostCompared = 8;
constexpr size_t kMostAnswers = 1 << 16;

// Whether equal values always read alike. May longjmp.
bool HasOneSpelling(Oid type, Oid collation) {
  return type_is_enum(type) ||
         ((type == TEXTOID || type == VARCHAROID) && get_collation_isdeterministic(collation));
}

}  // namespace

LevelMatcher::LevelMatcher(const Column& column, Oid type) : column_(column), type_(type) {
  Call([&] { get_typlenbyval(type, &length_, &by_value_); });
}

std::string_view LevelMatcher::Bytes(const Datum& value) const {
  if (by_value_) return {reinterpret_cast<const char*>(&value), sizeof value};
  if (length_ == -1) return BytesOf(value);
  return length_ > 0 ? std::string_view(DatumGetPointer(value), length_) : DatumGetCString(value);
}

std::optional<size_t> LevelMatcher::Find(Datum value) {
  const std::string_view bytes = Bytes(value);
  // With a model for each of many groups, each has too few rows to repay a dictionary.
  if (column_.levels.size() <= kMostCompared && (type_ == TEXTOID || type_ == VARCHAROID)) {
    const auto found = std::ranges::find(column_.levels, bytes);
    if (found != column_.levels.end()) return found - column_.levels.begin();
  }
  if (!met_) met_.emplace();
  uint32_t id = 0;
  met_->Find({&bytes, 1}, &id);
  if (id != 0) return answers_[id - 1];
  const std::optional<size_t> level = Search(value);
  if (answers_.size() < kMostAnswers) {
    answers_.resize(met_->count() + 1);
    answers_.back() = level;
    met_->Insert({&bytes, 1}, &id);
  }
  return level;
}

std::optional<size_t> LevelMatcher::Search(Datum value) const {
  const ScratchContext scratch;
  const std::string text = LevelTextOf(type_, value);
  const auto found = std::ranges::find(column_.levels, text);
  return found != column_.levels.end() ? found - column_.levels.begin() : SearchByEquality(text);
}

std::optional<size_t> LevelMatcher::SearchByEquality(const std::string& text) const {
  Oid type = TypeOfLevels(column_);
  // Whole numbers come as 1.0 from many a program.
  if (type == INT2OID || type == INT4OID || type == INT8OID) type = NUMERICOID;
  const Oid collation = CollationOfLevels(column_);
  if (Call([&] { return HasOneSpelling(type, collation); })) return std::nullopt;
  const Datum value = LevelValue(type, text);
  const auto compare = [&](const std::string& level) {
    const Datum other = LevelValue(type, level);
    return Call([&] {
      FmgrInfo* function = &lookup_type_cache(type, TYPECACHE_CMP_PROC_FINFO)->cmp_proc_finfo;
      return DatumGetInt32(FunctionCall2Coll(function, collation, other, value));
    });
  };
  const auto found = std::ranges::partition_point(
      column_.levels, [&](const std::string& level) { return compare(level) < 0; });
  if (found == column_.levels.end() || compare(*found) != 0) return std::nullopt;
  return found - column_.levels.begin();
}

}  // namespace ufl::pg

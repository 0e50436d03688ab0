#include "pg/sql/predict/scorer_cache.h"

#include <algorithm>

#include "pg/sql/regression_values.h"

namespace ufl::pg {
namespace {

// A model's bytes begin with their hash, and so does their compressed form, after a few bytes of
// its own. A pointer to a value on disk is shorter than this, and as good a key.
std::string_view KeyOf(Datum model) {
  constexpr size_t kKeyBytes = 2 * kStoredHeaderBytes + 8;
  const char* start = DatumGetPointer(model);
  if (VARATT_IS_EXTERNAL(start) && !VARATT_IS_EXTERNAL_ONDISK(start))
    return BytesOf(model).substr(0, kKeyBytes);
  return {start, std::min<size_t>(VARSIZE_ANY(start), kKeyBytes)};
}

}  // namespace

ScorerCache& ScorerCache::Attach(FmgrInfo* function) {
  auto* cache = new ScorerCache;
  cache->cleanup_.func = [](void* self) { delete static_cast<ScorerCache*>(self); };
  cache->cleanup_.arg = cache;
  MemoryContextRegisterResetCallback(function->fn_mcxt, &cache->cleanup_);
  function->fn_extra = cache;
  return *cache;
}

Scorer& ScorerCache::For(Datum model) {
  const std::string_view key = KeyOf(model);
  if (key == last_key_) return *last_;
  auto found = scorers_.find(key);
  if (found == scorers_.end()) {
    last_key_ = {};
    if (bytes_ > MemoryLimitBytes() / 4) {
      scorers_.clear();
      bytes_ = 0;
    }
    const std::string_view stored = BytesOf(model);
    found = scorers_.emplace(key, std::make_unique<Scorer>(Format<Model>::FromBytes(stored))).first;
    bytes_ += 8 * stored.size();  // Roughly what it takes once decoded and bound.
  }
  last_key_ = found->first;
  last_ = found->second.get();
  return *last_;
}

}  // namespace ufl::pg

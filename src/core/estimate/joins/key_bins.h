#pragma once

// Puts the keys of a domain into bins. Bin 0 is NULL, the heaviest keys stand alone, and the others
// share a bin with those of like traits.

#include <cstdint>

#include "core/estimate/joins/census.h"

namespace ufl::estimate {

struct KeyBins {
  // For each key, by its number.
  Vector<uint16_t> of_key;
  size_t count = 1;
  // The bins from 1 up to this one hold one key each.
  size_t last_lone = 0;
};

// `most` is at least 4.
[[nodiscard]] KeyBins BinKeys(const Census& census, size_t most);

}  // namespace ufl::estimate

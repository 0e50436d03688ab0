#pragma once

// An estimate takes the tables of a domain to be independent among the keys of one bin. That holds
// if those keys are alike in all tables but one, so keys are described by what could set them
// apart: their degrees, their order, and the mean of any column whose values go with the key.

#include <array>
#include <cstdint>

#include "core/estimate/joins/census.h"

namespace ufl::estimate {

// A step in any of them matters about as much as a step in another.
using Traits = std::array<uint8_t, 16>;

// For each key, by its number.
[[nodiscard]] Vector<Traits> TraitsOfKeys(const Census& census);

}  // namespace ufl::estimate

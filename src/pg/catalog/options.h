#pragma once

// A table's options, and their form in its marker: 'budget=131072 clusters=80'. Defaults are left
// out, since the planner reads the marker with every query.

#include <string>

#include "core/estimate/learn.h"

namespace ufl::pg {

// Throws if one is out of range.
void CheckOptions(const estimate::LearnOptions& options);

[[nodiscard]] std::string FormatOptions(const estimate::LearnOptions& options);
// Anyone can write a marker for a table of their own, so this checks them too.
[[nodiscard]] estimate::LearnOptions ParseOptions(const std::string& text);

}  // namespace ufl::pg

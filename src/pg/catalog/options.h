#pragma once

// A table's options, and their form in its marker: 'budget=131072 clusters=80'. Defaults are left
// out, since the planner reads the marker with every query.

#include <string>
#include <vector>

#include "core/estimate/learn.h"

namespace ufl::pg {

struct TableOptions : estimate::LearnOptions {
  // Whether the planner uses the model under ufl_qa.enable = on.
  bool planner = true;
  // What learn_joins has added, a word each. See joins/links.h.
  std::vector<std::string> joins;
};

// Throws if one is out of range.
void CheckOptions(const estimate::LearnOptions& options);

[[nodiscard]] std::string FormatOptions(const TableOptions& options);
// Anyone can write a marker for a table of their own, so this checks them too.
[[nodiscard]] TableOptions ParseOptions(const std::string& text);
// TableOptions::planner alone. This never fails, whatever else the text holds.
[[nodiscard]] bool AllowsPlanner(const std::string& text);
// The same for TableOptions::joins.
[[nodiscard]] std::vector<std::string> JoinWords(const std::string& text);

// Leaves out empty parts. A stream would have every session set up the C++ locales as it loads.
[[nodiscard]] std::vector<std::string> Split(std::string_view text, char separator);

}  // namespace ufl::pg

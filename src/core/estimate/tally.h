#pragma once

namespace ufl::estimate {

// Of some rows drawn at random, those that passed a test.
struct Tally {
  // The share of all such rows that pass. `guess` is what was thought before, and may be right or
  // far off: it counts as far as it explains the hits.
  [[nodiscard]] double Share(double guess) const;

  double hits = 0;
  double trials = 0;
  // The part of the table that they were drawn from, about which nothing need be guessed.
  double seen = 0;
};

}  // namespace ufl::estimate

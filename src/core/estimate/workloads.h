#pragma once

// Weights that were fitted to a user's queries, under a name. They refer to no part of a model, so
// they stay valid when the table is learned again.

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/estimate/stack_fit.h"

namespace ufl::estimate {

struct Goal {
  friend bool operator==(const Goal&, const Goal&) = default;

  bool squared = false;  // Else the q-error.
  bool future = false;
};

struct Workload {
  // A blend begins as the one in `learned`.
  void Add(std::span<const Example> examples, const Weights& learned);
  // Kinds of terms that it has not seen keep the blends in `learned`.
  [[nodiscard]] Weights Over(Weights learned) const;
  [[nodiscard]] double Seen() const;

  Goal goal;
  SumFit sum;
  std::array<BlendFit, kKinds> blends;
};

using Workloads = std::map<std::string, Workload, std::less<>>;

// Damaged bytes give none.
[[nodiscard]] Workloads ReadWorkloads(std::span<const uint8_t> bytes);
[[nodiscard]] std::vector<uint8_t> WriteWorkloads(const Workloads& workloads);

// Whether it could have come from a fit.
[[nodiscard]] bool IsSound(const Blend& blend);

}  // namespace ufl::estimate

#include "core/estimate/workloads.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "core/estimate/workloads_generated.h"

namespace ufl::estimate {
namespace {

template <class Number, size_t kSize>
bool Read(const flatbuffers::Vector<Number>& stored, std::array<Number, kSize>& numbers) {
  if (stored.size() != kSize) return false;
  // The verifier does not check that a vector of doubles is aligned.
  std::memcpy(numbers.data(), stored.Data(), sizeof numbers);
  return std::ranges::all_of(numbers, [](Number number) { return std::isfinite(number); });
}

bool Read(const stored::Workload& stored, Workload& workload) {
  workload.goal = {stored.products() != nullptr, stored.future()};
  workload.sum.seen = stored.seen();
  if (workload.goal.squared && !Read(*stored.products(), workload.sum.products)) return false;
  return std::all_of(stored.blends()->begin(), stored.blends()->end(), [&](const auto* each) {
    if (each->kind() >= kKinds) return false;
    BlendFit& fit = workload.blends[each->kind()];
    fit.seen = each->seen();
    return Read(*each->blend(), fit.blend) && IsSound(fit.blend) &&
           Read(*each->curvature(), fit.curvature);
  });
}

}  // namespace

bool IsSound(const Blend& blend) {
  return std::ranges::all_of(blend, [](float number) { return number >= 0 && number <= 1.001F; });
}

void Workload::Add(std::span<const Example> examples, const Weights& learned) {
  if (goal.squared) return sum.Add(examples);
  for (size_t kind = 0; kind < kKinds; ++kind) {
    std::vector<Example> alike;
    for (const Example& example : examples) {
      if (example.opinions.kind != kind) continue;
      alike.push_back(example);
      if (goal.future) alike.back().opinions.evidence.seen = 0;
    }
    if (blends[kind].seen == 0) blends[kind].blend = learned.blends[kind];
    blends[kind].Add(alike);
  }
}

Weights Workload::Over(Weights learned) const {
  learned.future = goal.future;
  if (goal.squared) learned.sum = sum.Solve();
  for (size_t kind = 0; kind < kKinds; ++kind) {
    if (blends[kind].seen > 0) learned.blends[kind] = blends[kind].blend;
  }
  return learned;
}

double Workload::Seen() const {
  double seen = sum.seen;
  for (const BlendFit& fit : blends) seen += fit.seen;
  return seen;
}

Workloads ReadWorkloads(std::span<const uint8_t> bytes) {
  flatbuffers::Verifier verifier(bytes.data(), bytes.size());
  if (!stored::VerifyWorkloadsBuffer(verifier)) return {};
  Workloads workloads;
  for (const stored::Workload* each : *stored::GetWorkloads(bytes.data())->all()) {
    if (!Read(*each, workloads[each->name()->str()])) return {};
  }
  return workloads;
}

std::vector<uint8_t> WriteWorkloads(const Workloads& workloads) {
  if (workloads.empty()) return {};
  flatbuffers::FlatBufferBuilder out;
  const auto write = [&](const auto& numbers) {
    return out.CreateVector(numbers.data(), numbers.size());
  };
  std::vector<flatbuffers::Offset<stored::Workload>> all;
  for (const auto& [name, workload] : workloads) {
    std::vector<flatbuffers::Offset<stored::BlendFit>> blends;
    for (size_t kind = 0; kind < kKinds; ++kind) {
      const auto& [blend, seen, curvature] = workload.blends[kind];
      if (seen == 0) continue;
      blends.push_back(stored::CreateBlendFit(out, kind, seen, write(blend), write(curvature)));
    }
    all.push_back(stored::CreateWorkload(
        out, out.CreateString(name), workload.goal.future, workload.sum.seen,
        workload.goal.squared ? write(workload.sum.products) : 0, write(blends)));
  }
  stored::FinishWorkloadsBuffer(out, stored::CreateWorkloadsDirect(out, &all));
  return {out.GetBufferPointer(), out.GetBufferPointer() + out.GetSize()};
}

}  // namespace ufl::estimate

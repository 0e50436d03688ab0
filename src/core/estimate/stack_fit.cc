#include "core/estimate/stack_fit.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "core/base/interrupt.h"
#include "core/base/triangle.h"

namespace ufl::estimate {
namespace {

// Earlier queries count for at most so many, so that the weights follow a workload that drifts.
constexpr double kMemory = 10'000;
// The blend in hand is held to as if by so many queries, which matters while they are few.
constexpr double kInertia = 4;
constexpr int kSweeps = 2000;

template <class Matrix, class Values>
void AddProducts(const Values& values, Matrix& sums) {
  for (size_t i = 0; i < values.size(); ++i) {
    for (size_t j = 0; j <= i; ++j) sums[TrianglePlace(i, j)] += values[i] * values[j];
  }
}

template <class Number, class Matrix>
void Age(Number& seen, Matrix& sums, size_t added) {
  const double kept = std::min(1.0, kMemory / std::max<double>(seen, 1));
  for (Number& sum : sums) sum *= kept;
  seen = seen * kept + added;
}

double LogError(const Example& example, const Blend& blend) {
  return std::log(std::max(Combine(example.opinions, blend).share, example.one_row) /
                  std::max(example.true_share, example.one_row));
}

std::vector<Blend> Neighbours(const Blend& blend, float step) {
  std::vector<Blend> neighbours;
  for (size_t parameter = kPriorOpinions; parameter < kBlendParameters; ++parameter) {
    for (const float signed_step : {step, -step}) {
      const float moved = std::clamp(blend[parameter] + signed_step, 0.0F, 1.0F);
      if (moved != blend[parameter]) neighbours.emplace_back(blend)[parameter] = moved;
    }
  }
  for (size_t from = 0; from < kPriorOpinions; ++from) {
    const float moved = std::min(step, blend[from]);
    for (size_t to = 0; to < kPriorOpinions; ++to) {
      if (to == from || moved == 0) continue;
      Blend& neighbour = neighbours.emplace_back(blend);
      neighbour[from] -= moved;
      neighbour[to] += moved;
    }
  }
  return neighbours;
}

// A compass search: the parameters are few, and the loss is not convex in them.
Blend Minimize(Blend best, FunctionRef<double(const Blend&)> loss_of) {
  double least = loss_of(best);
  for (const float step : {1 / 4.0F, 1 / 8.0F, 1 / 16.0F, 1 / 32.0F, 1 / 128.0F}) {
    for (bool improved = true; std::exchange(improved, false);) {
      for (const Blend& neighbour : Neighbours(best, step)) {
        const double loss = loss_of(neighbour);
        if (!(loss < least * 0.999)) continue;
        best = neighbour;
        least = loss;
        improved = true;
      }
    }
  }
  return best;
}

Blend Slopes(const Example& example, const Blend& blend) {
  constexpr float kStep = 1 / 64.0F;
  const double error = LogError(example, blend);
  Blend slopes{};
  for (size_t parameter = 0; parameter < kBlendParameters; ++parameter) {
    Blend moved = blend;
    moved[parameter] += kStep;
    slopes[parameter] = static_cast<float>(LogError(example, moved) - error) / kStep;
  }
  return slopes;
}

}  // namespace

void SumFit::Add(std::span<const Example> examples) {
  Age(seen, products, examples.size());
  for (const Example& example : examples) {
    MemberWeights errors = SharesOf(example.opinions);
    for (double& error : errors) error -= example.true_share;
    AddProducts(errors, products);
  }
}

// Moves weight between two members at a time, each time by the best amount.
MemberWeights SumFit::Solve() const {
  MemberWeights weights{};
  weights[kMixture] = 1;
  for (int sweep = 0; sweep < kSweeps; ++sweep) {
    for (size_t to = 0; to < weights.size(); ++to) {
      for (size_t from = 0; from < to; ++from) {
        double slope = 0;
        for (size_t k = 0; k < weights.size(); ++k) {
          slope += (products[TrianglePlace(from, k)] - products[TrianglePlace(to, k)]) * weights[k];
        }
        const double bend = products[TrianglePlace(to, to)] + products[TrianglePlace(from, from)] -
                            2 * products[TrianglePlace(to, from)];
        if (!(bend > 0) || std::isnan(slope / bend)) continue;
        const double moved = std::clamp(slope / bend, -weights[to], weights[from]);
        weights[to] += moved;
        weights[from] -= moved;
      }
    }
  }
  return weights;
}

double Loss(std::span<const Example> examples, const Blend& blend) {
  Poll();
  double loss = 0;
  for (const Example& example : examples) loss += std::pow(LogError(example, blend), 2);
  return loss;
}

void BlendFit::Add(std::span<const Example> examples) {
  if (examples.empty()) return;
  const double pull = kInertia * Loss(examples, blend) / examples.size() / (seen + examples.size());
  for (size_t i = 0; i < kBlendParameters; ++i) curvature[TrianglePlace(i, i)] += pull;
  Age(seen, curvature, examples.size());
  blend = Minimize(blend, [&](const Blend& other) {
    double earlier = 0;
    for (size_t i = 0; i < kBlendParameters; ++i) {
      for (size_t j = 0; j < kBlendParameters; ++j) {
        earlier += (other[i] - blend[i]) * curvature[TrianglePlace(i, j)] * (other[j] - blend[j]);
      }
    }
    return std::max(earlier, 0.0) + Loss(examples, other);
  });
  for (const Example& example : examples) AddProducts(Slopes(example, blend), curvature);
}

}  // namespace ufl::estimate

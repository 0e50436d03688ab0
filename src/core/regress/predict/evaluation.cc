#include "core/regress/predict/evaluation.h"

#include <cmath>
#include <vector>

#include "core/base/array.h"
#include "core/base/error.h"

namespace ufl {
namespace {

struct Spread {
  double mean = 0;
  double variance = 0;

  // `share` is the other's part of the joint weight.
  void Mix(const Spread& other, double share) {
    const double gap = other.mean - mean;
    variance += share * (other.variance - variance + (1 - share) * gap * gap);
    mean += share * gap;
  }

  void AddIndependent(const Spread& other) {
    mean += other.mean;
    variance += other.variance;
  }
};

// Of a bag of rows.
struct Errors {
  int64_t complete = 0;
  int64_t seen = 0;
  double weight = 0;  // These three are of the seen rows.
  Spread label;
  Spread residual;

  void PairWith(const Errors& other) {
    complete = MultiplyCounts(complete, other.complete);
    seen = MultiplyCounts(seen, other.seen);
    weight *= other.weight;
    label.AddIndependent(other.label);
    residual.AddIndependent(other.residual);
  }

  void Add(const Errors& other) {
    complete = AddCounts(complete, other.complete);
    if (other.seen == 0) return;
    seen = AddCounts(seen, other.seen);
    weight += other.weight;
    label.Mix(other.label, other.weight / weight);
    residual.Mix(other.residual, other.weight / weight);
  }
};

// Sums on the way up, and at the root. The rest of the way down only looks for bad values, which
// count only in rows that are used.
class Evaluator final : public JoinVisitor {
 public:
  Evaluator(JoinWalk& walk, const Application& application)
      : walk_(walk), reader_(application), below_(walk.tree().size()), used_(below_.size()) {}

  Errors Run() {
    walk_.Up(*this);
    going_down_ = true;
    for (size_t node = 0; node < used_.size(); ++node) {
      below_[node].GrowTo(walk_.key_count(node));
      used_[node].assign(walk_.key_count(node), node == 0 ? 1 : 0);
    }
    walk_.Down(*this);
    return below_[0][0];
  }

  void Visit(size_t node, Batch& batch, const JoinedRows& joined) override {
    const JoinTree& tree = walk_.tree();
    reader_.Read(tree[node].input, batch, joined.rows);
    below_[node].GrowTo(walk_.key_count(node));
    used_rows_.clear();
    for (uint32_t i = 0; i < joined.rows.size(); ++i) {
      const Errors errors = Join(node, joined, i);
      if (!going_down_ || node == 0) below_[node][joined.keys[i]].Add(errors);
      if (!going_down_ || errors.seen == 0 || used_[node][joined.keys[i]] == 0) continue;
      used_rows_.push_back(i);
      for (size_t c = 0; c < joined.child_keys.size(); ++c)
        used_[tree[node].children[c]][joined.child_keys[c][i]] = 1;
    }
    reader_.features().Check(used_rows_);
  }

 private:
  Errors Join(size_t node, const JoinedRows& joined, size_t i) {
    const RowShare& own = reader_.At(i);
    Errors errors{own.complete ? 1 : 0, own.seen ? 1 : 0, own.weight, {own.label}, {own.residual}};
    for (size_t c = 0; c < joined.child_keys.size(); ++c) {
      const size_t child = walk_.tree()[node].children[c];
      if (!walk_.tree()[child].IsFilter()) errors.PairWith(below_[child][joined.child_keys[c][i]]);
    }
    return errors;
  }

  JoinWalk& walk_;
  ResidualReader reader_;
  bool going_down_ = false;
  std::vector<Array<Errors>> below_;  // By node and key, as is the next.
  std::vector<Vector<uint8_t>> used_;
  std::vector<uint32_t> used_rows_;
};

}  // namespace

Evaluation Evaluate(JoinWalk& walk, const Application& application) {
  const Errors all = Evaluator(walk, application).Run();
  Evaluation evaluation{all.seen, walk.rows() - all.complete, all.complete - all.seen};
  if (all.seen == 0 || !application.model.IsFitted()) return evaluation;
  const double mean_square = all.residual.variance + all.residual.mean * all.residual.mean;
  if (!std::isfinite(mean_square + all.label.variance))
    throw Error(ErrorKind::kOutOfRange, "the squared errors are too large for double precision");
  evaluation.rmse = std::sqrt(mean_square);
  if (all.label.variance > 0) evaluation.r_squared = 1 - mean_square / all.label.variance;
  return evaluation;
}

}  // namespace ufl

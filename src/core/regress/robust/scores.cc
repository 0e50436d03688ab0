#include "core/regress/robust/scores.h"

#include <algorithm>
#include <vector>

#include "core/base/arena.h"
#include "core/base/array.h"
#include "core/base/interrupt.h"

namespace ufl {
namespace {

// Over a bag of rows, the sums of some value, of it times the residual, and times its square.
template <class Scalar>
struct Powers {
  Scalar zeroth{};
  Scalar first{};
  Scalar second{};

  [[nodiscard]] bool IsEmpty() const { return zeroth == Scalar{}; }

  // Each row of one bag paired with each of the other.
  friend Powers operator*(const Powers& a, const Powers& b) {
    return {a.zeroth * b.zeroth, a.zeroth * b.first + a.first * b.zeroth,
            a.zeroth * b.second + (a.first + a.first) * b.first + a.second * b.zeroth};
  }
  friend Powers operator*(const Powers& a, Scalar x) {
    return {a.zeroth * x, a.first * x, a.second * x};
  }
  void operator+=(const Powers& other) {
    zeroth += other.zeroth;
    first += other.first;
    second += other.second;
  }
};

// A sum for each term that occurs. Of a categorical feature's many, a key often has one.
template <class Sum>
struct TermSums {
  struct Entry {
    uint32_t term;
    Sum sum;
  };

  [[nodiscard]] std::span<Entry> entries() const { return {first, size}; }

  void Add(uint32_t term, const Sum& sum, Arena& arena) {
    const size_t at =
        std::ranges::lower_bound(entries(), term, {}, &Entry::term) - entries().begin();
    if (at < size && first[at].term == term) {
      first[at].sum += sum;
      return;
    }
    first = arena.RoomForOneMore(first, size);
    std::copy_backward(first + at, first + size, first + size + 1);
    first[at] = {term, sum};
    ++size;
  }

  Entry* first;
  uint32_t size;
};

template <class Scalar>
class ScoreVisitor final : public JoinVisitor {
 public:
  ScoreVisitor(JoinWalk& walk, const Application& application, std::optional<size_t> cluster)
      : walk_(walk),
        reader_(application),
        cluster_(cluster),
        constant_(reader_.slopes()),
        keys_(walk.tree().size()),
        products_((constant_ + 1) * (constant_ + 2) / 2) {}

  ScoreProducts Run() {
    walk_.Up(*this);
    going_down_ = true;
    keys_[0].GrowTo(1);
    keys_[0][0] = {.outside = {Scalar{1}}};
    walk_.Down(*this);
    ScoreProducts result{SymmetricMatrix(constant_ + 1), AddClusterProducts()};
    std::ranges::transform(products_, result.products.cells().begin(),
                           [](Scalar sum) { return DoubleDouble{sum}; });
    return result;
  }

  void Visit(size_t node, Batch& batch, const JoinedRows& joined) override {
    if (going_down_ && cluster_ && node > 0) return;
    reader_.Read(walk_.tree()[node].input, batch, joined.rows);
    keys_[node].GrowTo(walk_.key_count(node));
    for (size_t i = 0; i < joined.rows.size(); ++i) {
      if (!TakeRow(node, joined, i)) continue;
      Key& key = keys_[node][joined.keys[i]];
      if (!going_down_) {
        key.below += own_ * ChildrenBut();
        ForEachTerm([&](uint32_t term, const Sums& sums) { key.terms.Add(term, sums, arena_); });
      } else if (cluster_) {
        const uint32_t code = reader_.features().LoadedAt(*cluster_).codes[i];
        clusters_.GrowTo(code + 1);
        ForEachTerm([&](uint32_t term, const Sums& sums) {
          clusters_[code].Add(term, sums.first, arena_);
        });
      } else if (!key.outside.IsEmpty()) {
        AddRowProducts(key.outside * own_);
      }
    }
  }

 private:
  using Sums = Powers<Scalar>;

  struct Key {
    Sums below;            // Of the weight, over the subtree's rows.
    TermSums<Sums> terms;  // Of each of the subtree's terms times that.
    Sums outside;          // Of the weight, over what the rest of the join pairs them with.
  };

  struct OwnTerm {
    uint32_t term;
    Scalar value;
  };

  // False if the row is in no complete row of its subtree.
  bool TakeRow(size_t node, const JoinedRows& joined, size_t i) {
    children_.clear();
    for (size_t c = 0; c < joined.child_keys.size(); ++c) {
      const size_t child = walk_.tree()[node].children[c];
      if (walk_.tree()[child].IsFilter()) continue;
      children_.push_back(&keys_[child][joined.child_keys[c][i]]);
      if (children_.back()->below.IsEmpty()) return false;
    }
    const RowShare& share = reader_.At(i);
    if (!share.seen) return false;
    const Scalar weight = Scalar{share.weight} * Scalar{cluster_ ? 1 : share.weight};
    const Scalar residual{share.residual};
    own_ = {weight, weight * residual, weight * residual * residual};
    terms_.clear();
    for (const auto& [slope, value] : share.terms)
      terms_.push_back({slope, ToScalar<Scalar>(value)});
    if (node == 0) terms_.push_back({constant_, Scalar{1}});
    return true;
  }

  [[nodiscard]] Sums ChildrenBut(const Key* one = nullptr, const Key* other = nullptr) const {
    Sums product{Scalar{1}};
    for (const Key* child : children_) {
      if (child != one && child != other) product = product * child->below;
    }
    return product;
  }

  // The row's own terms and its children's, each summed over the row's part of the subtree's join.
  void ForEachTerm(const auto& visit) const {
    const Sums all = own_ * ChildrenBut();
    for (const OwnTerm& own : terms_) visit(own.term, all * own.value);
    for (const Key* child : children_) {
      const Sums rest = own_ * ChildrenBut(child);
      for (const auto& [term, sums] : child->terms.entries()) visit(term, rest * sums);
    }
  }

  Scalar& Product(size_t a, size_t b) {
    return a < b ? products_[b * (b + 1) / 2 + a] : products_[a * (a + 1) / 2 + b];
  }

  // Two terms meet at the lowest node that is above both, or has one of them.
  void AddRowProducts(const Sums& above) {
    const Scalar all = (above * ChildrenBut()).second;
    for (size_t i = 0; i < terms_.size(); ++i) {
      for (size_t j = 0; j <= i; ++j)
        Product(terms_[i].term, terms_[j].term) += all * terms_[i].value * terms_[j].value;
    }
    for (size_t c = 0; c < children_.size(); ++c) {
      const Sums rest = above * ChildrenBut(children_[c]);
      children_[c]->outside += rest;
      for (const auto& [term, sums] : children_[c]->terms.entries()) {
        const Scalar sum = (rest * sums).second;
        for (const OwnTerm& own : terms_) Product(term, own.term) += sum * own.value;
      }
      for (size_t d = 0; d < c; ++d) AddAcross(above, *children_[c], *children_[d]);
    }
  }

  void AddAcross(const Sums& above, const Key& one, const Key& other) {
    Poll();
    const Sums rest = above * ChildrenBut(&one, &other);
    for (const auto& a : one.terms.entries()) {
      const Sums scaled = rest * a.sum;
      for (const auto& b : other.terms.entries())
        Product(a.term, b.term) += (scaled * b.sum).second;
    }
  }

  // Returns how many clusters have rows.
  int64_t AddClusterProducts() {
    int64_t count = 0;
    for (const TermSums<Scalar>& cluster : clusters_) {
      Poll();
      const auto scores = cluster.entries();
      count += scores.empty() ? 0 : 1;
      for (size_t i = 0; i < scores.size(); ++i) {
        for (size_t j = 0; j <= i; ++j)
          Product(scores[i].term, scores[j].term) += scores[i].sum * scores[j].sum;
      }
    }
    return count;
  }

  JoinWalk& walk_;
  ResidualReader reader_;
  std::optional<size_t> cluster_;
  uint32_t constant_;  // Its term.
  bool going_down_ = false;
  Arena arena_;
  std::vector<Array<Key>> keys_;  // By node.
  Array<TermSums<Scalar>> clusters_;
  Vector<Scalar> products_;  // The lower triangle.

  // Of the row in hand.
  Sums own_;
  std::vector<OwnTerm> terms_;
  std::vector<Key*> children_;
};

}  // namespace

ScoreProducts SumScores(JoinWalk& walk, const Application& application,
                        std::optional<size_t> cluster, bool precise) {
  return precise ? ScoreVisitor<DoubleDouble>(walk, application, cluster).Run()
                 : ScoreVisitor<double>(walk, application, cluster).Run();
}

}  // namespace ufl

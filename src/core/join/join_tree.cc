#include "core/join/join_tree.h"

#include <algorithm>
#include <numeric>
#include <set>
#include <tuple>

#include "core/base/interrupt.h"

namespace ufl {
namespace {

constexpr size_t kUnplaced = SIZE_MAX;

bool Has(const JoinInput& input, int key_class) {
  return std::ranges::find(input.classes, key_class) != input.classes.end();
}

size_t SharedClasses(const JoinInput& a, const JoinInput& b) {
  return std::ranges::count_if(a.classes, [&](int key_class) { return Has(b, key_class); });
}

// Each input's parent in a spanning tree that shares the most classes (Prim's algorithm).
std::vector<size_t> SpanFrom(size_t root, const std::vector<JoinInput>& inputs) {
  std::vector<size_t> parents(inputs.size(), kUnplaced);
  std::vector<size_t> placed = {root};
  parents[root] = root;
  while (placed.size() < inputs.size()) {
    Poll();
    // Fixed edges first, then by classes shared, size, and how late the parent was placed.
    std::tuple<bool, size_t, double, size_t, size_t> best{false, 0, -1, 0, kUnplaced};
    for (size_t child = 0; child < inputs.size(); ++child) {
      const bool fixed = inputs[child].kind != JoinKind::kInner;
      for (size_t at = 0; at < placed.size() && parents[child] == kUnplaced; ++at) {
        if (fixed && inputs[child].parent != placed[at]) continue;
        const size_t shared = SharedClasses(inputs[child], inputs[placed[at]]);
        if (!fixed && shared == 0 && at > 0) continue;  // Cross products hang from the root.
        best = std::max(best, {fixed, shared, inputs[child].size, at, child});
      }
    }
    const size_t child = std::get<4>(best);
    parents[child] = placed[std::get<3>(best)];
    placed.push_back(child);
  }
  return parents;
}

// A class that n inputs have is connected if n - 1 edges carry it, and no more can.
bool ConnectsEveryClass(const std::vector<size_t>& parents, const std::vector<JoinInput>& inputs) {
  std::set<int> classes;
  size_t uncarried = 0;
  for (size_t i = 0; i < inputs.size(); ++i) {
    classes.insert(inputs[i].classes.begin(), inputs[i].classes.end());
    uncarried += inputs[i].classes.size();
    if (parents[i] != i) uncarried -= SharedClasses(inputs[i], inputs[parents[i]]);
  }
  return uncarried == classes.size();
}

JoinNode NodeUnder(const JoinInput& parent, const JoinInput& input) {
  JoinNode node{.name = input.name, .kind = input.kind};
  for (size_t column = 0; column < input.classes.size(); ++column) {
    const auto found = std::ranges::find(parent.classes, input.classes[column]);
    if (found == parent.classes.end()) continue;
    node.key.push_back(column);
    node.parent_key.push_back(found - parent.classes.begin());
  }
  return node;
}

void AppendChildren(const std::vector<size_t>& parents, const std::vector<JoinInput>& inputs,
                    JoinTree& tree) {
  const size_t parent = tree.size() - 1;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (parents[i] != tree[parent].input || parents[i] == i) continue;
    tree[parent].children.push_back(tree.size());
    tree.push_back(NodeUnder(inputs[parents[i]], inputs[i]));
    tree.back().input = i;
    tree.back().parent = parent;
    AppendChildren(parents, inputs, tree);
  }
}

}  // namespace

std::optional<JoinTree> BuildJoinTree(const std::vector<JoinInput>& inputs) {
  std::vector<size_t> roots(inputs.size());
  std::iota(roots.begin(), roots.end(), 0);
  std::ranges::stable_sort(roots, std::greater(), [&](size_t i) { return inputs[i].size; });
  for (const size_t root : roots) {
    if (inputs[root].kind != JoinKind::kInner) continue;
    const std::vector<size_t> parents = SpanFrom(root, inputs);
    if (!ConnectsEveryClass(parents, inputs)) continue;
    JoinTree tree = {{.input = root, .name = inputs[root].name}};
    AppendChildren(parents, inputs, tree);
    return tree;
  }
  return std::nullopt;
}

std::vector<size_t> CyclicCore(const std::vector<JoinInput>& inputs) {
  std::vector<size_t> core(inputs.size());
  std::iota(core.begin(), core.end(), 0);
  // An ear shares with the others only classes that a single one of them has too.
  const auto is_ear = [&](size_t ear) {
    JoinInput shared = inputs[ear];
    std::erase_if(shared.classes, [&](int key_class) {
      return std::ranges::none_of(core,
                                  [&](size_t i) { return i != ear && Has(inputs[i], key_class); });
    });
    return shared.classes.empty() || std::ranges::any_of(core, [&](size_t i) {
             return i != ear && SharedClasses(shared, inputs[i]) == shared.classes.size();
           });
  };
  for (auto ear = std::ranges::find_if(core, is_ear); ear != core.end();
       ear = std::ranges::find_if(core, is_ear)) {
    core.erase(ear);
  }
  return core;
}

}  // namespace ufl

#include "core/regress/pass_layout.h"

#include <algorithm>
#include <numeric>

namespace ufl {
namespace {

// Leaves each subtree's count of dense features in its `end`.
void CountUpwards(const JoinTree& tree, const CofactorSpec& spec, std::vector<NodeLayout>& nodes) {
  for (size_t n = tree.size(); n-- > 0;) {
    NodeLayout& node = nodes[n];
    for (size_t f = 0; f < spec.shape.features.size(); ++f) {
      if (spec.InputOf(f) == tree[n].input)
        (spec.shape.IsSparse(f) ? node.sparse : node.dense).push_back(f);
    }
    node.end = node.dense.size();
    node.sparse_below = node.sparse.size();
    node.weight_below = spec.weight && spec.weight->input == tree[n].input;
    for (const size_t child : tree[n].children) {
      node.end += nodes[child].end;
      node.sparse_below += nodes[child].sparse_below;
      node.weight_below |= nodes[child].weight_below;
    }
    node.children.resize(tree[n].children.size());
    std::iota(node.children.begin(), node.children.end(), 0);
    std::ranges::stable_sort(node.children, {},
                             [&](size_t c) { return nodes[tree[n].children[c]].end; });
  }
}

void PlaceChildren(const JoinNode& joined, const NodeLayout& node, PassLayout& layout) {
  size_t next = node.own_end;
  for (const size_t c : node.children) {
    NodeLayout& child = layout.nodes[joined.children[c]];
    child.begin = next;
    next = child.end += child.begin;
    if (child.end == child.begin && child.sparse_below == 0 && !child.weight_below) continue;
    child.outside_width =
        child.sparse_below > 0 && child.end < layout.width ? layout.width : child.begin;
    child.sends_levels =
        child.sparse_below > 0 && child.sparse_below < layout.nodes[0].sparse_below;
  }
}

void DecideMessages(const JoinNode& joined, NodeLayout& node, PassLayout& layout) {
  node.row_width = node.sparse.empty() ? node.own_end : layout.width;
  for (const size_t c : joined.children) {
    NodeLayout& child = layout.nodes[c];
    const bool sibling_needs_it = std::ranges::any_of(joined.children, [&](size_t sibling) {
      return sibling != c && layout.nodes[sibling].outside_width > child.begin;
    });
    const bool has_means = child.end > child.begin;
    child.gathered = has_means && (sibling_needs_it || !node.sparse.empty());
    child.sends_means = has_means && (child.gathered || node.sends_means);
    node.row_width = std::max(node.row_width, child.outside_width);
  }
}

}  // namespace

PassLayout::PassLayout(const JoinTree& tree, const CofactorSpec& spec)
    : nodes(tree.size()), positions(spec.shape.features.size()) {
  CountUpwards(tree, spec, nodes);
  nodes[0].begin = 1;
  width = ++nodes[0].end;
  for (size_t n = 0; n < tree.size(); ++n) {
    NodeLayout& node = nodes[n];
    node.own_end = node.begin;
    for (const size_t feature : node.dense) positions[feature] = node.own_end++;
    PlaceChildren(tree[n], node, *this);
    DecideMessages(tree[n], node, *this);
  }
}

}  // namespace ufl

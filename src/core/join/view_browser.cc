#include "core/join/view_browser.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/base/interrupt.h"

namespace ufl {
namespace {

using Kind = ViewPiece::Kind;

bool ComesFirst(const StoredRows& rows, uint32_t a, uint32_t b) {
  for (const Vector<uint32_t>& unions : rows.unions) {
    if (unions[a] != unions[b]) return unions[a] < unions[b];
  }
  return false;
}

void PollAt(size_t step) {
  if (step % (1U << 14) == 0) Poll();
}

}  // namespace

ViewBrowser::ViewBrowser(const FactorizedView& view, std::vector<std::vector<size_t>> key_columns)
    : view_(view), key_columns_(std::move(key_columns)), nodes_(view.tree().size()) {
  for (size_t node = nodes_.size(); node-- > 0;) {
    Sort(node);
    SumUnions(node);
  }
}

void ViewBrowser::Sort(size_t node) {
  const StoredRows& rows = view_.RowsOf(node);
  Node& own = nodes_[node];
  own.order.resize(rows.size());
  std::iota(own.order.begin(), own.order.end(), 0);
  size_t step = 0;
  std::ranges::stable_sort(own.order, [&](uint32_t a, uint32_t b) {
    PollAt(++step);
    return ComesFirst(rows, a, b);
  });
  const size_t unions = own.order.empty() ? 1 : rows.unions[0][own.order.back()] + 1;
  own.starts.resize(unions + 1);
  for (const uint32_t id : rows.unions[0]) ++own.starts[id + 1];
  std::partial_sum(own.starts.begin(), own.starts.end(), own.starts.begin());
  own.references.resize(unions);
}

void ViewBrowser::SumUnions(size_t node) {
  Node& own = nodes_[node];
  const std::vector<size_t>& children = view_.tree()[node].children;
  for (uint32_t id = 0; id < own.references.size(); ++id) {
    PollAt(id);
    PieceTotals totals = Totals(UnionOf(node, id));
    own.rows.push_back(totals.rows);
    for (const PieceTotals::Sum& sum : totals.sums) own.sums.push_back(sum.value);
    own.summed = std::move(totals.sums);
    ForEachBranch(UnionOf(node, id), [&](const ViewPiece& branch) {
      for (size_t c = 0; c < children.size(); ++c)
        ++nodes_[children[c]].references[view_.RowsOf(node).unions[c + 1][RowOf(branch)]];
    });
  }
}

ViewPiece ViewBrowser::UnionOf(size_t node, uint32_t id) const {
  return {Kind::kUnion, node, nodes_[node].starts[id], nodes_[node].starts[id + 1]};
}

bool ViewBrowser::IsKey(size_t node, size_t column) const {
  return std::ranges::count(key_columns_[view_.tree()[node].input], column) > 0;
}

bool ViewBrowser::Holds(const ViewPiece& piece, size_t column) const {
  if (piece.kind == Kind::kValue) return column == piece.column;
  return piece.kind <= Kind::kBranch || !IsKey(piece.node, column);
}

void ViewBrowser::ForEachBranch(const ViewPiece& piece,
                                FunctionRef<void(const ViewPiece&)> visit) const {
  const Vector<uint32_t>& order = nodes_[piece.node].order;
  for (size_t begin = piece.begin, end = begin + 1; begin < piece.end; ++end) {
    PollAt(end);
    if (end < piece.end && !ComesFirst(view_.RowsOf(piece.node), order[begin], order[end]))
      continue;
    visit({Kind::kBranch, piece.node, begin, end});
    begin = end;
  }
}

void ViewBrowser::ForEachChild(const ViewPiece& piece,
                               FunctionRef<void(const ViewPiece&)> visit) const {
  const StoredRows& rows = view_.RowsOf(piece.node);
  const std::vector<size_t>& children = view_.tree()[piece.node].children;
  if (piece.kind == Kind::kValue) return;
  if (piece.kind == Kind::kUnion && !children.empty()) return ForEachBranch(piece, visit);
  if (piece.kind == Kind::kUnion || piece.kind == Kind::kOwnRows) {
    for (size_t at = piece.begin; at < piece.end; ++at) {
      PollAt(at);
      visit({Kind::kRow, piece.node, at, at + 1});
    }
    return;
  }
  for (size_t column = 0; column < rows.values.size(); ++column) {
    if (IsKey(piece.node, column) == (piece.kind == Kind::kBranch))
      visit({Kind::kValue, piece.node, piece.begin, piece.begin + 1, column});
  }
  if (piece.kind == Kind::kRow) return;
  visit({Kind::kOwnRows, piece.node, piece.begin, piece.end});
  for (size_t c = 0; c < children.size(); ++c)
    visit(UnionOf(children[c], rows.unions[c + 1][RowOf(piece)]));
}

void ViewBrowser::ForEachValue(const ViewPiece& piece,
                               FunctionRef<void(const ViewPiece&)> visit) const {
  std::vector<Vector<uint8_t>> reached;  // By node and union.
  for (const Node& node : nodes_) reached.emplace_back(node.references.size());
  const auto enter = [&](const ViewPiece& part) {
    const StoredRows& rows = view_.RowsOf(part.node);
    const std::vector<size_t>& children = view_.tree()[part.node].children;
    for (size_t at = part.begin; at < part.end; ++at) {
      PollAt(at);
      for (size_t column = 0; column < rows.values.size(); ++column) {
        if (Holds(part, column)) visit({Kind::kValue, part.node, at, at + 1, column});
      }
      for (size_t c = 0; part.kind <= Kind::kBranch && c < children.size(); ++c)
        reached[children[c]][rows.unions[c + 1][nodes_[part.node].order[at]]] = 1;
    }
  };
  enter(piece);
  for (size_t node = piece.node + 1; node < nodes_.size(); ++node) {
    for (uint32_t id = 0; id < reached[node].size(); ++id) {
      if (reached[node][id] != 0) enter(UnionOf(node, id));
    }
  }
}

PieceTotals ViewBrowser::Totals(const ViewPiece& piece) const {
  const StoredRows& rows = view_.RowsOf(piece.node);
  PieceTotals totals;
  for (size_t column = 0; column < rows.values.size(); ++column) {
    if (!rows.values[column].high.empty() && Holds(piece, column))
      totals.sums.push_back({piece.node, column, 0});
  }
  const size_t own_sums = totals.sums.size();
  std::span<const size_t> children;
  if (piece.kind <= Kind::kBranch) children = view_.tree()[piece.node].children;
  for (const size_t child : children) {
    for (const PieceTotals::Sum& sum : nodes_[child].summed)
      totals.sums.push_back({sum.node, sum.column, 0});
  }
  for (size_t at = piece.begin; at < piece.end; ++at) {
    PollAt(at);
    AddRow(piece.node, nodes_[piece.node].order[at], children, own_sums, totals);
  }
  return totals;
}

// In a product, each factor's sums count once for every row of the other factors.
void ViewBrowser::AddRow(size_t node, uint32_t row, std::span<const size_t> children,
                         size_t own_sums, PieceTotals& totals) const {
  const StoredRows& rows = view_.RowsOf(node);
  int64_t count = 1;
  for (size_t c = 0; c < children.size(); ++c)
    count *= nodes_[children[c]].rows[rows.unions[c + 1][row]];
  totals.rows += count;

  auto sum = totals.sums.begin();
  for (size_t s = 0; s < own_sums; ++s, ++sum) {
    const StoredColumn& column = rows.values[sum->column];
    const long double high = column.high[row];
    if (!std::isnan(high))
      sum->value += (high + (column.low.empty() ? 0 : column.low[row])) * count;
  }
  for (size_t c = 0; c < children.size(); ++c) {
    const Node& child = nodes_[children[c]];
    const size_t id = rows.unions[c + 1][row];
    const int64_t others = count / child.rows[id];
    for (size_t s = 0; s < child.summed.size(); ++s, ++sum)
      sum->value += child.sums[id * child.summed.size() + s] * others;
  }
}

int64_t ViewBrowser::References(const ViewPiece& piece) const {
  if (piece.kind != Kind::kUnion || piece.node == 0) return 1;
  return nodes_[piece.node].references[view_.RowsOf(piece.node).unions[0][RowOf(piece)]];
}

}  // namespace ufl

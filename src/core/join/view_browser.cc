#include "core/join/view_browser.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "core/base/interrupt.h"

namespace ufl {
namespace {

using Kind = ViewPiece::Kind;

// Rows are taken a run at a time and a column at a time, so that many of them are on their way from
// memory at once.
constexpr size_t kRunRows = 1024;

void ForEachRun(ViewPiece piece, FunctionRef<void(const ViewPiece&)> visit) {
  for (const size_t end = piece.end; piece.begin < end; piece.begin = piece.end) {
    Poll();
    piece.end = std::min(end, piece.begin + kRunRows);
    visit(piece);
  }
}

void PollAt(size_t step) {
  if (step % (1U << 14) == 0) Poll();
}

// A stable counting sort of rows by their ids. Returns where each id starts, and the end.
Vector<uint32_t> SortBy(const Vector<uint32_t>& ids, Vector<uint32_t>& order) {
  Vector<uint32_t> starts((ids.empty() ? 0 : std::ranges::max(ids)) + 3);
  for (size_t row = 0; row < ids.size(); ++row) {
    PollAt(row);
    ++starts[ids[row] + 2];
  }
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  Vector<uint32_t> sorted(order.size());
  for (size_t at = 0; at < order.size(); ++at) {
    PollAt(at);
    sorted[starts[ids[order[at]] + 1]++] = order[at];
  }
  order = std::move(sorted);
  starts.pop_back();
  return starts;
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
  for (size_t k = rows.unions.size(); k-- > 0;) own.starts = SortBy(rows.unions[k], own.order);
  own.references.resize(own.starts.size() - 1);
  own.begins_branch.resize(rows.size());
  for (const Vector<uint32_t>& ids : rows.unions) {
    for (size_t at = 1; at < rows.size(); ++at) {
      PollAt(at);
      own.begins_branch[at] |= ids[own.order[at]] != ids[own.order[at - 1]] ? 1 : 0;
    }
  }
}

void ViewBrowser::SumUnions(size_t node) {
  Node& own = nodes_[node];
  const std::vector<size_t>& children = view_.tree()[node].children;
  for (uint32_t id = 0; id < own.references.size(); ++id) {
    PollAt(id);
    PieceTotals totals = SumRows(UnionOf(node, id));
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
  const Vector<uint8_t>& begins = nodes_[piece.node].begins_branch;
  for (size_t begin = piece.begin, end = begin + 1; begin < piece.end; ++end) {
    PollAt(end);
    if (end < piece.end && begins[end] == 0) continue;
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
  const auto enter = [&](const ViewPiece& run) {
    const StoredRows& rows = view_.RowsOf(run.node);
    const std::span<const size_t> children = ChildrenIn(run);
    for (size_t column = 0; column < rows.values.size(); ++column) {
      if (Holds(run, column)) visit({Kind::kValue, run.node, run.begin, run.end, column});
    }
    for (size_t c = 0; c < children.size(); ++c) {
      for (const uint32_t row : RowsOf(run)) reached[children[c]][rows.unions[c + 1][row]] = 1;
    }
  };
  ForEachRun(piece, enter);
  for (size_t node = piece.node + 1; node < nodes_.size(); ++node) {
    for (uint32_t id = 0; id < reached[node].size(); ++id) {
      if (reached[node][id] != 0) ForEachRun(UnionOf(node, id), enter);
    }
  }
}

PieceTotals ViewBrowser::Totals(const ViewPiece& piece) const {
  if (piece.kind != Kind::kUnion || piece.begin == piece.end) return SumRows(piece);
  const Node& node = nodes_[piece.node];
  const size_t id = view_.RowsOf(piece.node).unions[0][RowOf(piece)];
  PieceTotals totals{node.rows[id], node.summed};
  for (size_t s = 0; s < totals.sums.size(); ++s)
    totals.sums[s].value = node.sums[id * totals.sums.size() + s];
  return totals;
}

std::span<const size_t> ViewBrowser::ChildrenIn(const ViewPiece& piece) const {
  if (piece.kind > Kind::kBranch) return {};
  return view_.tree()[piece.node].children;
}

PieceTotals ViewBrowser::SumRows(const ViewPiece& piece) const {
  const StoredRows& rows = view_.RowsOf(piece.node);
  PieceTotals totals;
  for (size_t column = 0; column < rows.values.size(); ++column) {
    if (!rows.values[column].high.empty() && Holds(piece, column))
      totals.sums.push_back({piece.node, column, 0});
  }
  const size_t own_sums = totals.sums.size();
  for (const size_t child : ChildrenIn(piece)) {
    for (const PieceTotals::Sum& sum : nodes_[child].summed)
      totals.sums.push_back({sum.node, sum.column, 0});
  }
  ForEachRun(piece, [&](const ViewPiece& run) { AddRows(run, own_sums, totals); });
  return totals;
}

// In a product, each factor's sums count once for every row of the other factors.
void ViewBrowser::AddRows(const ViewPiece& run, size_t own_sums, PieceTotals& totals) const {
  const StoredRows& stored = view_.RowsOf(run.node);
  const std::span<const uint32_t> rows = RowsOf(run);
  const std::span<const size_t> children = ChildrenIn(run);
  // NOLINTBEGIN(cppcoreguidelines-pro-type-member-init)
  std::array<int64_t, kRunRows> counts;
  std::array<int64_t, kRunRows> others;
  std::array<uint32_t, kRunRows> ids;
  std::array<double, kRunRows> high;
  std::array<double, kRunRows> low;
  // NOLINTEND(cppcoreguidelines-pro-type-member-init)
  const auto gather = [&](const auto& column, auto& values) {
    for (size_t i = 0; i < rows.size(); ++i) values[i] = column.empty() ? 0 : column[rows[i]];
  };
  const auto add = [&](PieceTotals::Sum& sum, const auto& term) {
    long double value = sum.value;
    for (size_t i = 0; i < rows.size(); ++i) value += term(i);
    sum.value = value;
  };

  std::fill_n(counts.begin(), rows.size(), 1);
  for (size_t c = 0; c < children.size(); ++c) {
    gather(stored.unions[c + 1], ids);
    for (size_t i = 0; i < rows.size(); ++i) counts[i] *= nodes_[children[c]].rows[ids[i]];
  }
  totals.rows = std::accumulate(counts.begin(), counts.begin() + rows.size(), totals.rows);

  auto sum = totals.sums.begin();
  for (size_t s = 0; s < own_sums; ++s, ++sum) {
    gather(stored.values[sum->column].high, high);
    gather(stored.values[sum->column].low, low);
    add(*sum, [&](size_t i) {
      return std::isnan(high[i]) ? 0 : (static_cast<long double>(high[i]) + low[i]) * counts[i];
    });
  }
  for (size_t c = 0; c < children.size(); ++c) {
    const Node& child = nodes_[children[c]];
    gather(stored.unions[c + 1], ids);
    for (size_t i = 0; i < rows.size(); ++i) others[i] = counts[i] / child.rows[ids[i]];
    for (size_t s = 0; s < child.summed.size(); ++s, ++sum)
      add(*sum, [&](size_t i) { return child.sums[ids[i] * child.summed.size() + s] * others[i]; });
  }
}

int64_t ViewBrowser::References(const ViewPiece& piece) const {
  if (piece.kind != Kind::kUnion || piece.node == 0) return 1;
  return nodes_[piece.node].references[view_.RowsOf(piece.node).unions[0][RowOf(piece)]];
}

}  // namespace ufl

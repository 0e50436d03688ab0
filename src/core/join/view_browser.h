#pragma once

// A factorized view as a tree of unions, products and values, to be read one level at a time.
//
// Within a union, the rows that refer to the same unions below are one product: of the keys that
// they share, of the union of what is left of those rows, and of the unions below.

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "core/base/function_ref.h"
#include "core/join/factorized_view.h"

namespace ufl {

struct ViewPiece {
  enum class Kind : uint8_t { kUnion, kBranch, kOwnRows, kRow, kValue };

  Kind kind = Kind::kUnion;
  size_t node = 0;
  size_t begin = 0;  // Of the node's rows, in the browser's order.
  size_t end = 0;
  size_t column = 0;  // Of a value.
};

// The rows of the relation that a piece stands for, and the sum over them of each of its numbers.
struct PieceTotals {
  struct Sum {
    size_t node;
    size_t column;
    long double value;  // NULL and NaN add nothing.
  };

  int64_t rows = 0;
  std::vector<Sum> sums;
};

class ViewBrowser {
 public:
  // `key_columns` has, for each input, the values that are equal in all rows of one product.
  ViewBrowser(const FactorizedView& view, std::vector<std::vector<size_t>> key_columns);

  [[nodiscard]] ViewPiece Root() const { return UnionOf(0, 0); }
  void ForEachChild(const ViewPiece& piece, FunctionRef<void(const ViewPiece&)> visit) const;

  // Visits the values at any depth below a piece, and those of a shared union only once. They come
  // in runs of one column.
  void ForEachValue(const ViewPiece& piece, FunctionRef<void(const ViewPiece&)> visit) const;

  [[nodiscard]] PieceTotals Totals(const ViewPiece& piece) const;
  // How many products refer to it. Only a union can be shared.
  [[nodiscard]] int64_t References(const ViewPiece& piece) const;
  // As the view numbers them.
  [[nodiscard]] std::span<const uint32_t> RowsOf(const ViewPiece& piece) const {
    return std::span(nodes_[piece.node].order).subspan(piece.begin, piece.end - piece.begin);
  }
  [[nodiscard]] uint32_t RowOf(const ViewPiece& piece) const { return RowsOf(piece).front(); }

 private:
  struct Node {
    Vector<uint32_t> order;         // By union, and then by the unions below.
    Vector<uint8_t> begins_branch;  // In that order.
    // The rest are by union.
    Vector<uint32_t> starts;
    Vector<uint32_t> references;
    Vector<int64_t> rows;
    Vector<long double> sums;
    std::vector<PieceTotals::Sum> summed;  // What a union's sums are of.
  };

  void Sort(size_t node);
  void SumUnions(size_t node);
  [[nodiscard]] ViewPiece UnionOf(size_t node, uint32_t id) const;
  [[nodiscard]] bool IsKey(size_t node, size_t column) const;
  [[nodiscard]] bool Holds(const ViewPiece& piece, size_t column) const;
  void ForEachBranch(const ViewPiece& piece, FunctionRef<void(const ViewPiece&)> visit) const;
  // The nodes whose unions are factors of its rows.
  [[nodiscard]] std::span<const size_t> ChildrenIn(const ViewPiece& piece) const;
  [[nodiscard]] PieceTotals SumRows(const ViewPiece& piece) const;
  void AddRows(const ViewPiece& run, size_t own_sums, PieceTotals& totals) const;

  const FactorizedView& view_;
  std::vector<std::vector<size_t>> key_columns_;
  std::vector<Node> nodes_;
};

}  // namespace ufl

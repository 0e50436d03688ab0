#include "pg/query/split/padding.h"

#include "pg/backend/lists.h"
#include "pg/backend/versions.h"
#include "pg/query/split/flatten.h"

extern "C" {
#include <parser/parsetree.h>
}

namespace ufl::pg {
namespace {

// Goes through a query in the parser's order, in which a join pads once its condition is read.
class PaddingWriter {
 public:
  explicit PaddingWriter(Query* query)
      : query_(query), joins_(palloc0_array(Bitmapset*, list_length(query->rtable) + 1)) {}

  void WriteQuery() { query_tree_walker(query_, AsWalker(Write), this, 0); }

  void WriteInOrder() {
    WriteJoins(As<Node>(query_->jointree));
    Write(As<Node>(query_->targetList), this);
  }

 private:
  static bool Write(Node* node, PaddingWriter* self) {
    if (node == nullptr) return false;
    if (IsA(node, Var) && As<Var>(node)->varlevelsup == self->depth_)
      SetPaddingJoins(As<Var>(node), self->joins_[As<Var>(node)->varno]);
    if (!IsA(node, Query)) return expression_tree_walker(node, AsWalker(Write), self);
    ++self->depth_;
    query_tree_walker(As<Query>(node), AsWalker(Write), self, 0);
    --self->depth_;
    return false;
  }

  void WriteJoins(Node* node) {
    check_stack_depth();
    if (IsA(node, RangeTblRef)) {
      if (Node** part = LateralPart(rt_fetch(As<RangeTblRef>(node)->rtindex, query_->rtable)))
        Write(*part, this);
    } else if (IsA(node, FromExpr)) {
      for (Node* item : Each<Node>(As<FromExpr>(node)->fromlist)) WriteJoins(item);
      Write(As<FromExpr>(node)->quals, this);
    } else {
      const auto* join = As<JoinExpr>(node);
      WriteJoins(join->larg);
      WriteJoins(join->rarg);
      Write(join->quals, this);
      // A right join may have been turned around.
      rt_fetch(join->rtindex, query_->rtable)->jointype = join->jointype;
      if (join->jointype == JOIN_LEFT || join->jointype == JOIN_FULL) Pad(join->rarg, join);
      if (join->jointype == JOIN_RIGHT || join->jointype == JOIN_FULL) Pad(join->larg, join);
    }
  }

  void Pad(Node* side, const JoinExpr* join) {
    for (const int entry : Members(EntriesInJoinTree(side, true)))
      joins_[entry] = bms_add_member(joins_[entry], join->rtindex);
  }

  Query* query_;
  Bitmapset** joins_;  // By entry: those that have padded it so far.
  Index depth_ = 0;
};

}  // namespace

void ErasePadding(Query* query) { PaddingWriter(query).WriteQuery(); }

Query* Rejoined(const Query* query) {
  // In a copy no node stands twice.
  Query* copy = Copy(query);
  PaddingWriter(copy).WriteInOrder();
  return copy;
}

}  // namespace ufl::pg

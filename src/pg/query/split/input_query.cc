#include "pg/query/split/input_query.h"

#include <utility>

#include "pg/backend/lists.h"
#include "pg/query/split/flatten.h"
#include "pg/query/split/padding.h"

extern "C" {
#include <optimizer/tlist.h>
#include <parser/parsetree.h>
}

namespace ufl::pg {
namespace {

// Makes each column, and each expression that needs the executor, an output of the query.
struct OutputCollector {
  List* outputs = NIL;

  Node* Output(Node* expression) {
    TargetEntry* output = tlist_member(As<Expr>(expression), outputs);
    if (output == nullptr) {
      const auto number = static_cast<AttrNumber>(list_length(outputs) + 1);
      output = makeTargetEntry(As<Expr>(expression), number, psprintf("c%d", number), false);
      outputs = lappend(outputs, output);
    }
    return As<Node>(makeVarFromTargetEntry(1, output));
  }

  static Node* Mutate(Node* node, OutputCollector* self) {
    if (node == nullptr) return nullptr;
    return IsA(node, Var) ? self->Output(node)
                          : expression_tree_mutator(node, AsWalker(Mutate), self);
  }

  List* Rewrite(const List* expressions) {
    List* rewritten = NIL;
    for (Node* expression : Each<Node>(expressions)) {
      rewritten = lappend(rewritten,
                          HasSubquery(expression) ? Output(expression) : Mutate(expression, this));
    }
    return rewritten;
  }
};

class InputBuilder {
 public:
  explicit InputBuilder(const Grouping& grouping) : grouping_(grouping), parts_(grouping.parts()) {}

  InputQueries Build(const List* values) {
    for (int i = 0; i < list_length(parts_.items); ++i) {
      if (grouping_.GroupOf(i) != i) continue;
      built_.groups = lappend_int(built_.groups, i);
      const JoinKind kind =
          grouping_.IsAttached(i) ? Nth<Item>(parts_.items, i)->kind : JoinKind::kInner;
      built_.inputs =
          lappend(built_.inputs, New(InputQuery{.reason = grouping_.ReasonOf(i), .kind = kind}));
    }
    for (Node* condition : Each<Node>(grouping_.conditions())) AddFilter(condition);
    for (auto* key_class : Each<KeyClass>(grouping_.classes())) AddClass(*key_class);
    for (int i = 0; i < list_length(parts_.items); ++i) {
      if (grouping_.IsAttached(i)) Attach(i);
    }
    for (Node* value : Each<Node>(values)) {
      InputQuery* input = InputOf(grouping_.HomeOf(value));
      input->values = lappend(input->values, value);
    }
    for (int i = 0; i < list_length(built_.groups); ++i) Finish(list_nth_int(built_.groups, i));
    return built_;
  }

 private:
  [[nodiscard]] int PositionOf(int group) const {
    int position = 0;
    while (list_nth_int(built_.groups, position) != group) ++position;
    return position;
  }

  [[nodiscard]] InputQuery* InputOf(int group) const {
    return Nth<InputQuery>(built_.inputs, PositionOf(group));
  }

  // Finish() moves those of an inner input into its query.
  void AddFilter(Node* condition) {
    InputQuery* input = InputOf(grouping_.HomeOf(condition));
    input->late_filters = lappend(input->late_filters, condition);
  }

  void AddKey(int group, Node* key) {
    InputQuery* input = InputOf(group);
    input->keys = lappend(input->keys, key);
    input->key_classes = lappend_int(input->key_classes, list_length(built_.equalities));
  }

  // A group's first member is its key, and its others must equal that one.
  void AddClass(const KeyClass& key_class) {
    List* firsts = NIL;
    for (Node* member : Each<Node>(key_class.members)) {
      Node* first = nullptr;
      for (Node* earlier : Each<Node>(firsts)) {
        if (grouping_.HomeOf(earlier) == grouping_.HomeOf(member)) first = earlier;
      }
      if (first == nullptr) {
        firsts = lappend(firsts, member);
      } else {
        AddFilter(MakeEqual(key_class.equality, first, member));
      }
    }
    if (list_length(firsts) < 2) return;
    for (Node* first : Each<Node>(firsts)) AddKey(grouping_.HomeOf(first), first);
    built_.equalities = lappend(built_.equalities, New(key_class.equality));
  }

  void Attach(int item) {
    InputOf(item)->parent = PositionOf(grouping_.ParentOf(item));
    for (auto* key : Each<AttachingKey>(grouping_.KeysOf(item))) {
      AddKey(item, key->own);
      AddKey(grouping_.ParentOf(item), key->outer);
      built_.equalities = lappend(built_.equalities, New(key->equality));
    }
  }

  // The group's inner items, and then its left joins in their order. Also gives the entries used.
  Node* JoinItems(int group, Bitmapset** entries) const {
    FromExpr* inner = makeFromExpr(NIL, nullptr);
    Node* tree = As<Node>(inner);
    for (int i = 0; i < list_length(parts_.items); ++i) {
      const Item* item = Nth<Item>(parts_.items, i);
      if (grouping_.GroupOf(i) != group) continue;
      *entries = bms_add_members(*entries, item->entries);
      if (item->kind == JoinKind::kInner || grouping_.IsAttached(i)) {
        inner->fromlist = lappend(inner->fromlist, item->node);
        continue;
      }
      JoinExpr* join = makeNode(JoinExpr);
      join->jointype = JOIN_LEFT;
      join->larg = tree;
      join->rarg = item->node;
      join->quals = As<Node>(make_ands_explicit(item->on));
      join->rtindex = item->join_entry;
      *entries = bms_add_member(*entries, join->rtindex);
      tree = As<Node>(join);
    }
    return tree;
  }

  void Finish(int group) {
    InputQuery* input = InputOf(group);
    List* filters = input->kind == JoinKind::kInner ? std::exchange(input->late_filters, NIL)
                                                    : list_copy(grouping_.FiltersOf(group));
    OutputCollector collector;
    for (List** expressions : {&input->keys, &input->values, &input->late_filters}) {
      *expressions = collector.Rewrite(*expressions);
    }

    Query* query = New(*parts_.query);
    Bitmapset* entries = nullptr;
    query->queryId = 0;
    query->targetList = collector.outputs;
    query->jointree =
        makeFromExpr(lappend(NIL, JoinItems(group, &entries)),
                     filters == NIL ? nullptr : As<Node>(make_ands_explicit(filters)));
    query->rtable = NIL;
    for (auto* entry : Each<RangeTblEntry>(parts_.query->rtable)) {
      const bool used = bms_is_member(list_length(query->rtable) + 1, entries);
      query->rtable = lappend(query->rtable, used ? entry : VacantEntry());
      if (!used || entry->rtekind == RTE_JOIN || entry->rtekind == RTE_RESULT) continue;
      const char* name = entry->eref->aliasname;
      input->name = input->name == nullptr ? name : psprintf("%s, %s", input->name, name);
    }
    input->query = Rejoined(query);
  }

  const Grouping& grouping_;
  const JoinParts& parts_;
  InputQueries built_{};
};

}  // namespace

InputQueries BuildInputs(const Grouping& grouping, const List* values) {
  return InputBuilder(grouping).Build(values);
}

}  // namespace ufl::pg

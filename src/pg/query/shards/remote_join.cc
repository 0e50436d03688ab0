#include "pg/query/shards/remote_join.h"

#include <algorithm>

#include "pg/backend/boundary.h"
#include "pg/backend/lists.h"
#include "pg/query/cofactors/sql/sql_text.h"
#include "pg/query/shards/portable.h"
#include "pg/query/shards/scan_sql.h"
#include "pg/query/split/deparse.h"
#include "pg/query/split/failure.h"

extern "C" {
#include <access/transam.h>
#include <optimizer/optimizer.h>
}

namespace ufl::pg {
namespace {

std::string AliasOf(size_t input) { return "i" + std::to_string(input); }

std::string Equal(const std::string& a, const std::string& b) {
  return Sql("({a}) = ({b})", {{"a", a}, {"b", b}});
}

std::string AllOf(std::span<const std::string> conditions) {
  return conditions.empty() ? "true" : "(" + Joined(conditions, ") AND (") + ")";
}

bool IsPortable(const Equality& equality) {
  return equality.operator_id < FirstGenbkiObjectId && !OidIsValid(equality.collation) &&
         Call([&] { return strcmp(get_opname(equality.operator_id), "=") == 0; });
}

// To a shard, our row security and barriers are filters like any other. May longjmp.
bool NeedsFence(const InputQuery& input) {
  const auto hides_rows = [](Node* node) {
    const auto* entry = As<RangeTblEntry>(node);
    return IsA(node, RangeTblEntry) && (entry->securityQuals != NIL || entry->security_barrier);
  };
  return (CanFail(input.keys) || CanFail(input.late_filters)) && AnyNode(input.query, hides_rows);
}

}  // namespace

RemoteJoin::RemoteJoin(const Split& split, size_t facts)
    : split_(split), inputs_(split.inputs.size()) {
  for (size_t i = 0; i < inputs_.size(); ++i) {
    const InputQuery& query = *split.inputs[i];
    // Here there is no padding to evaluate for, and no telling which rows join.
    const bool may_compute =
        i != facts && query.kind != JoinKind::kLeft && split.caution == Caution::kNone;
    for (Node* key : Each<Node>(query.keys)) inputs_[i].keys.push_back(Write(i, key, may_compute));
    for (Node* value : Each<Node>(query.values))
      inputs_[i].values.push_back(Write(i, value, may_compute));
    for (Node* filter : Each<Node>(query.late_filters))
      inputs_[i].filters.push_back(Write(i, filter, may_compute));
    inputs_[i].is_fenced = Call([&] { return NeedsFence(query); });
    // The function that gives shipped rows must have a column.
    if (inputs_[i].columns == NIL && i != facts) {
      AddColumn(i, Call([] { return makeBoolConst(true, false); }), "present");
      inputs_[i].is_computed_here = true;
    }
  }
  if (!std::ranges::all_of(split.equalities, [](auto& equality) { return IsPortable(equality); }))
    why_not_ = "a shard might compare the keys otherwise";
}

void RemoteJoin::AddColumn(size_t input, Node* column, const std::string& name) {
  Input& own = inputs_[input];
  if (std::ranges::count(own.names, name) > 0) return;
  own.names.push_back(name);
  own.columns = Call([&] { return lappend(own.columns, column); });
}

std::string RemoteJoin::Write(size_t input, Node* expression, bool may_compute) {
  const InputQuery& query = *split_.inputs[input];
  if (Node* settled = MadePortable(expression)) {
    for (Var* column : Each<Var>(Call([&] { return pull_var_clause(settled, 0); })))
      AddColumn(input, As<Node>(column), "c" + std::to_string(column->varattno));
    return PortableSql(query, settled, AliasOf(input));
  }
  if (!may_compute || !OidIsValid(TravellingType(expression))) {
    why_not_ = InUsersWords(query, expression) + " might mean something else on a shard";
    return "";
  }
  const std::string name = "e" + std::to_string(inputs_[input].names.size());
  AddColumn(input, expression, name);
  inputs_[input].is_computed_here = true;
  return AliasOf(input) + "." + name;
}

std::string RemoteJoin::Selected(size_t input, const std::string& query) const {
  std::vector<std::string> outputs;
  for (const Node* column : Each<Node>(inputs_[input].columns)) {
    outputs.push_back(
        Sql("t.{name}::{type} AS {name}", {{"name", inputs_[input].names[outputs.size()]},
                                           {"type", TypeSql(TravellingType(column))}}));
  }
  return Sql("SELECT {outputs} FROM ({query}) t",
             {{"outputs", Joined(outputs, ", ")}, {"query", query}});
}

std::string RemoteJoin::ItemOf(size_t input, const std::string& query) const {
  const std::string rows = Selected(input, query);
  return "(" + (inputs_[input].is_fenced ? Fenced(rows) : rows) + ") " + AliasOf(input);
}

std::string RemoteJoin::ItemOf(size_t input, size_t shipment) const {
  std::vector<std::string> columns;
  for (const Node* column : Each<Node>(inputs_[input].columns))
    columns.push_back(inputs_[input].names[columns.size()] + " " + TypeSql(TravellingType(column)));
  return Sql("ufl_qa.shard_rows({n}) {alias}({columns})",
             {{"n", shipment}, {"alias", AliasOf(input)}, {"columns", Joined(columns, ", ")}});
}

const std::string* RemoteJoin::KeyOf(size_t input, int key_class) const {
  const List* classes = split_.inputs[input]->key_classes;
  for (int k = 0; k < list_length(classes); ++k) {
    if (list_nth_int(classes, k) == key_class) return &inputs_[input].keys[k];
  }
  return nullptr;
}

// An input that is not inner hangs from its parent by all the classes that they share.
std::string RemoteJoin::Attachment(size_t input, std::vector<bool>& used_classes) const {
  std::vector<std::string> conditions;
  for (int c = 0; c < std::ssize(used_classes); ++c) {
    const std::string* own = KeyOf(input, c);
    const std::string* parents = KeyOf(split_.inputs[input]->parent, c);
    if (own == nullptr || parents == nullptr) continue;
    conditions.push_back(Equal(*parents, *own));
    used_classes[c] = true;
  }
  return AllOf(conditions);
}

std::string RemoteJoin::Body(std::span<const std::string> items) const {
  std::vector<std::string> inner;
  std::string outer;
  std::vector<std::string> conditions;
  std::vector<bool> used_classes(split_.equalities.size());
  for (size_t i = 0; i < items.size(); ++i) {
    const JoinKind kind = split_.inputs[i]->kind;
    if (kind == JoinKind::kInner) {
      inner.push_back(items[i]);
    } else if (kind == JoinKind::kLeft) {
      outer += " LEFT JOIN " + items[i] + " ON " + Attachment(i, used_classes);
    } else {
      conditions.push_back((kind == JoinKind::kAnti ? "NOT " : "") +
                           Sql("EXISTS (SELECT FROM {item} WHERE {on})",
                               {{"item", items[i]}, {"on", Attachment(i, used_classes)}}));
    }
    std::ranges::copy(inputs_[i].filters, std::back_inserter(conditions));
  }
  for (int c = 0; c < std::ssize(used_classes); ++c) {
    const std::string* first = nullptr;
    for (size_t i = 0; i < items.size() && !used_classes[c]; ++i) {
      const std::string* key = KeyOf(i, c);
      if (key != nullptr && first != nullptr) conditions.push_back(Equal(*first, *key));
      if (first == nullptr) first = key;
    }
  }
  return " FROM " + Joined(inner, " CROSS JOIN ") + outer + " WHERE " + AllOf(conditions);
}

}  // namespace ufl::pg

#include "pg/planner/joins/join_shape.h"

#include <algorithm>

#include "pg/backend/boundary.h"
#include "pg/backend/lists.h"
#include "pg/backend/versions.h"

extern "C" {
#include <access/stratnum.h>
#include <optimizer/cost.h>
#include <optimizer/paths.h>
}

namespace ufl::pg {
namespace {

// Enough of a join relation for the planner to size it.
RelOptInfo StandIn(Relids relids, double rows) {
  RelOptInfo rel{};
  rel.type = T_RelOptInfo;
  rel.reloptkind = RELOPT_JOINREL;
  rel.relids = relids;
  rel.rows = rows;
  return rel;
}

}  // namespace

// The planner may make a semi join's right side unique, and join it to a part of the left.
bool JoinShape::Special::IsDoneIn(TableSet tables) const {
  if (!Within(least_right, tables)) return false;
  return info->jointype == JOIN_SEMI ? !Within(tables, right) : Within(least_left, tables);
}

std::optional<JoinShape> JoinShape::Of(PlannerInfo* root) {
  JoinShape shape(root);
  shape.set_of_relid_.resize(root->simple_rel_array_size);
  for (int relid = 1; relid < root->simple_rel_array_size; ++relid) {
    RelOptInfo* rel = root->simple_rel_array[relid];
    if (rel == nullptr || rel->reloptkind != RELOPT_BASEREL) continue;
    if (shape.tables.size() == kMostJoinedTables) return std::nullopt;
    shape.set_of_relid_[relid] = Only(shape.tables.size());
    shape.tables.push_back(rel);
  }
  if (shape.tables.size() < 2) return std::nullopt;
  shape.ReadConditions();
  return shape;
}

TableSet JoinShape::SetOf(Relids relids) const {
  TableSet set = 0;
  for (const size_t relid : Members(relids)) {
    set |= relid < set_of_relid_.size() ? set_of_relid_[relid] : 0;
  }
  return set;
}

void JoinShape::ReadConditions() {
  for (SpecialJoinInfo* info : Each<SpecialJoinInfo>(root->join_info_list)) {
    specials.push_back(
        {info, SetOf(info->min_lefthand), SetOf(info->min_righthand), SetOf(info->syn_righthand)});
  }
  for (size_t table = 0; table < tables.size(); ++table) {
    for (RestrictInfo* clause : Each<RestrictInfo>(tables[table]->joininfo)) {
      const bool is_first = (SetOf(clause->required_relids) & (Only(table) - 1)) == 0;
      if (is_first && !clause->pseudoconstant && !IsVariantOfClause(clause)) AddCondition(clause);
    }
  }
  for (EquivalenceClass* equivalence : Each<EquivalenceClass>(root->eq_classes)) {
    // With a constant, each table is filtered by it and nothing is left to join by.
    if (!equivalence->ec_has_const && !equivalence->ec_has_volatile) AddClass(equivalence);
  }
}

JoinShape::Operand JoinShape::OperandOf(Expr* expression, Oid type, Relids relids) const {
  Expr* bare = expression;
  while (IsA(bare, RelabelType)) bare = As<RelabelType>(bare)->arg;
  return {expression, type, SetOf(relids),
          IsA(bare, Var) ? As<Var>(bare)->varattno : AttrNumber{InvalidAttrNumber}};
}

// From version 16 a clause that waits for an outer join lists that join, and not its tables.
TableSet JoinShape::NeedsOf(Relids relids) const {
  TableSet needs = SetOf(relids);
  for (const Special& join : specials) {
    if (Call([&] { return bms_overlap(relids, WithOuterJoin(nullptr, join.info)); })) {
      needs |= join.least_left | join.least_right;
    }
  }
  return needs;
}

void JoinShape::AddCondition(RestrictInfo* clause) {
  Relids required = clause->required_relids;
  Condition& condition = conditions.emplace_back(
      Condition{clause, clause->is_pushed_down ? NeedsOf(required) : SetOf(required)});
  const auto* test = As<NullTest>(clause->clause);
  if (IsA(test, NullTest) && test->nulltesttype == IS_NULL && IsA(test->arg, Var)) {
    condition.tested_for_null = SetOf(clause->clause_relids);
  }
  const auto special = std::ranges::find(specials, condition.needs, [](const Special& join) {
    return join.least_left | join.least_right;
  });
  if (clause->is_pushed_down || special == specials.end()) return;
  condition.special = static_cast<int>(special - specials.begin());
  // A selectivity above 1 marks a clause that a constant has made redundant.
  if (!clause->can_join || clause->mergeopfamilies == NIL || clause->norm_selec > 1) return;
  const List* sides = As<OpExpr>(clause->clause)->args;
  equated.push_back({{OperandOf(Nth<Expr>(sides, 0), InvalidOid, clause->left_relids),
                      OperandOf(Nth<Expr>(sides, 1), InvalidOid, clause->right_relids)},
                     nullptr,
                     static_cast<int>(conditions.size() - 1)});
}

void JoinShape::AddClass(EquivalenceClass* equivalence) {
  if (list_length(equivalence->ec_members) < 2) return;
  Equated same{.equivalence = equivalence};
  for (const EquivalenceMember* member : Each<EquivalenceMember>(equivalence->ec_members)) {
    if (member->em_is_child) continue;
    same.operands.push_back(OperandOf(member->em_expr, member->em_datatype, member->em_relids));
    same.operands.back().tables = NeedsOf(member->em_relids);
  }
  if (same.operands.size() > 1) equated.push_back(std::move(same));
}

Relids JoinShape::RelidsOf(TableSet set) const {
  Relids relids = nullptr;
  for (size_t table = 0; table < tables.size(); ++table) {
    if ((set & Only(table)) != 0) relids = bms_add_members(relids, tables[table]->relids);
  }
  for (const Special& special : specials) {
    if (special.IsDoneIn(set)) relids = WithOuterJoin(relids, special.info);
  }
  return relids;
}

SpecialJoinInfo JoinShape::InnerJoin(TableSet left, TableSet right) const {
  SpecialJoinInfo info{};
  info.type = T_SpecialJoinInfo;
  info.jointype = JOIN_INNER;
  info.min_lefthand = info.syn_lefthand = RelidsOf(left);
  info.min_righthand = info.syn_righthand = RelidsOf(right);
  return info;
}

Node* JoinShape::ClauseOf(Pair pair) const {
  const Equated& same = equated[pair.equated];
  if (same.equivalence == nullptr) return As<Node>(conditions[same.condition].clause->clause);
  const Operand& first = same.operands[pair.first];
  const Operand& second = same.operands[pair.second];
  const Oid equals = get_opfamily_member(linitial_oid(same.equivalence->ec_opfamilies), first.type,
                                         second.type, BTEqualStrategyNumber);
  if (!OidIsValid(equals)) return nullptr;
  return As<Node>(make_opclause(equals, BOOLOID, false, first.expression, second.expression,
                                InvalidOid, same.equivalence->ec_collation));
}

double JoinShape::Selectivity(const Condition& condition) const {
  if (condition.clause->norm_selec >= 0) return std::min(condition.clause->norm_selec, 1.0);
  const TableSet first = Only(std::countr_zero(condition.needs));
  return Call([&] {
    SpecialJoinInfo join = InnerJoin(first, condition.needs & ~first);
    return clause_selectivity(root, As<Node>(condition.clause), 0, JOIN_INNER, &join);
  });
}

double JoinShape::Selectivity(Pair pair) const {
  const uint64_t id = uint64_t{pair.equated} << 32 | uint64_t{pair.first} << 16 | pair.second;
  if (const auto found = selectivities_.find(id); found != selectivities_.end()) {
    return found->second;
  }
  const std::vector<Operand>& operands = equated[pair.equated].operands;
  return selectivities_[id] = Call([&] {
           SpecialJoinInfo join =
               InnerJoin(operands[pair.first].tables, operands[pair.second].tables);
           return clause_selectivity(root, ClauseOf(pair), 0, JOIN_INNER, &join);
         });
}

double JoinShape::LookUpSelectivity(Pair pair, size_t table) const {
  const auto relid = static_cast<int>(tables[table]->relid);
  return Call([&] { return clause_selectivity(root, ClauseOf(pair), relid, JOIN_INNER, nullptr); });
}

double JoinShape::StockRows(TableSet left, double left_rows, TableSet right, double right_rows,
                            int special) const {
  return Call([&] {
    SpecialJoinInfo inner_join = InnerJoin(left, right);
    SpecialJoinInfo* join = special == kNone ? &inner_join : specials[special].info;
    RelOptInfo outer = StandIn(inner_join.syn_lefthand, left_rows);
    RelOptInfo inner = StandIn(inner_join.syn_righthand, right_rows);
    RelOptInfo both = StandIn(RelidsOf(left | right), 0);
    List* clauses = ImpliedEqualities(root, both.relids, outer.relids, &inner, join);
    for (const Condition& condition : conditions) {
      if (condition.FirstApplies(left, right)) clauses = lappend(clauses, condition.clause);
    }
    set_joinrel_size_estimates(root, &both, &outer, &inner, join, clauses);
    return both.rows;
  });
}

List* JoinShape::Equalities(size_t outer, size_t inner) const {
  return Call([&] {
    Relids both = bms_union(tables[outer]->relids, tables[inner]->relids);
    return ImpliedEqualities(root, both, tables[outer]->relids, tables[inner], nullptr);
  });
}

}  // namespace ufl::pg

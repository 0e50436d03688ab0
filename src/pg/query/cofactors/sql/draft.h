#pragma once

// What the steps of the cofactor query share. Everything here throws, and never longjmps.
//
// A CTE is named for its step and its node. In all of them `id` numbers a node's keys (at the root,
// the groups), `j2` is the id of node 2's key, `n` counts rows of the subtree's join, `w` is their
// weight, `g` is a group, and `x3` is the wanted output 3.

#include <string>
#include <vector>

#include "pg/query/cofactors/sql/cofactor_query.h"
#include "pg/query/cofactors/sql/sql_text.h"

namespace ufl::pg {

struct Draft {
  // The step belongs to the node that its part `n` names, if it has one.
  void Add(std::string_view pattern, std::initializer_list<SqlPart> parts);
  // The literal by which the query raises this error.
  [[nodiscard]] std::string Refusal(const Error& error) {
    return Literal(refusals.emplace_back(error).message);
  }

  [[nodiscard]] const InputQuery& InputOf(size_t node) const {
    return *split.inputs[tree[node].input];
  }
  // The nodes and children that have rows in the join: all but semi and anti joins.
  [[nodiscard]] std::vector<size_t> Nodes() const;
  [[nodiscard]] std::vector<size_t> ChildrenOf(size_t node) const;
  [[nodiscard]] std::vector<size_t> OutputsOf(size_t node) const;
  [[nodiscard]] std::vector<size_t> FeaturesOf(size_t node) const;
  [[nodiscard]] Node* ExpressionOf(size_t output) const;
  [[nodiscard]] Oid TypeOf(size_t output) const;
  // As ", r.j2, r.j3".
  [[nodiscard]] std::string ChildIds(size_t node) const;

  [[nodiscard]] static std::string Value(size_t output) { return "r.x" + std::to_string(output); }
  [[nodiscard]] bool IsWeight(size_t output) const {
    return !request.shape.weights.empty() && output == request.shape.columns.size();
  }

  const CofactorRequest& request;
  Split split;
  JoinTree tree;
  std::vector<CofactorStep> steps;
  std::vector<Error> refusals;
};

// joined_N: the rows of the join, with their values. And groups.
void AddJoinSteps(Draft& draft);
// complete_N and used_N: those without missing values, with their terms and weights. And terms.
void AddTermSteps(Draft& draft);
// sums: the tallies, and the sums of products.
void AddSumSteps(Draft& draft);

}  // namespace ufl::pg

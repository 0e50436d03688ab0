// ufl_qa.explain.

#include <algorithm>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "pg/backend/boundary.h"
#include "pg/backend/lists.h"
#include "pg/backend/values.h"
#include "pg/backend/versions.h"
#include "pg/planner/node_name.h"
#include "pg/planner/plan_relations.h"
#include "pg/query/count/counting_query.h"

extern "C" {
#include <executor/executor.h>
#include <utils/snapmgr.h>
}

namespace ufl::pg {
namespace {

// May longjmp.
List* ChildrenOf(PlanState* node) {
  List* children = NIL;
  bool (*add)(PlanState*, List**) = [](PlanState* child, List** list) {
    *list = lappend(*list, child);
    return false;
  };
  planstate_tree_walker(node, AsWalker(add), &children);
  return children;
}

bool IsGather(const ::Plan* node) { return IsA(node, Gather) || IsA(node, GatherMerge); }

// Whether the processes of a parallel plan share out its rows.
bool IsShared(const ::Plan* node) {
  for (; node != nullptr && !IsGather(node); node = node->lefttree) {
    if (node->parallel_aware) return true;
    if (IsA(node, SubqueryScan))
      return IsShared(reinterpret_cast<const SubqueryScan*>(node)->subplan);
    if (IsA(node, Append)) {
      return std::ranges::any_of(Each<::Plan>(reinterpret_cast<const Append*>(node)->appendplans),
                                 IsShared);
    }
  }
  return false;
}

Cell NamesOf(const PlannedRelation& relation) {
  std::vector<std::string> names;
  const Bitmapset* members = Call([&] {
    return relation.rel != nullptr ? WithoutOuterJoins(relation.root, relation.rel->relids)
                                   : nullptr;
  });
  for (const int member : Members(members)) {
    names.emplace_back(relation.root->simple_rte_array[member]->eref->aliasname);
  }
  return Cell::Of(TextArrayDatum(names));
}

class Explainer {
 public:
  Explainer(const Statement& statement, ParamListInfo parameters, ResultRows& result)
      : statement_(statement), parameters_(parameters), result_(result), learned_(PlanQuery()) {
    struct SwitchedOff {
      int before = std::exchange(settings.enable, kEnableOff);
      ~SwitchedOff() { settings.enable = before; }
    } switched_off;
    stock_ = PlanQuery();
  }

  void Explain(bool actual) {
    QueryDesc* run = Call([&] {
      QueryDesc* made =
          CreateQueryDesc(learned_.plan, statement_.text, GetActiveSnapshot(), InvalidSnapshot,
                          None_Receiver, parameters_, nullptr, actual ? INSTRUMENT_ROWS : 0);
      ExecutorStart(made, actual ? 0 : EXEC_FLAG_EXPLAIN_ONLY);
      if (!actual) return made;
      RunToEnd(made);
      ExecutorFinish(made);
      return made;
    });
    Visit(run->planstate, 0, 1);
    Call([&] {
      ExecutorEnd(run);
      FreeQueryDesc(run);
    });
  }

 private:
  [[nodiscard]] PlanWithState PlanQuery() const {
    const PlanWithState planned = PlanKeepingState(Call([&] { return Copy(statement_.query); }),
                                                   statement_.text, parameters_);
    RequirePrivileges(planned.plan);
    return planned;
  }

  // `gathers` is how often the nearest Gather above it ran.
  void Visit(PlanState* node, int depth, double gathers) {
    if (!seen_.insert(node).second) return;  // Several nodes can share one subplan.
    Call([&] {
      check_stack_depth();
      if (node->instrument != nullptr) InstrEndLoop(node->instrument);
    });
    if (IsGather(node->plan) && node->instrument != nullptr) gathers = node->instrument->nloops;
    if (IsJoin(node->plan) || Call([&] { return ScannedBy(node->plan); }) != nullptr) {
      AddRow(node, depth++, gathers);
    }
    for (PlanState* child : Each<PlanState>(Call([&] { return ChildrenOf(node); }))) {
      Visit(child, depth, gathers);
    }
  }

  void AddRow(const PlanState* node, int depth, double gathers) {
    const PlannedRelation ours = Call([&] { return RelationOf(learned_, node->plan); });
    const bool found = ours.rel != nullptr;
    const PlannedRelation theirs =
        found ? Call([&] { return Counterpart(learned_, ours, stock_); }) : PlannedRelation();
    const Provenance* noted = found ? ProvenanceOf(learned_, ours) : nullptr;
    const Provenance provenance = noted != nullptr ? *noted : Unnoted(node->plan);

    Cell actual;
    Cell loops;
    if (const Instrumentation* counted = node->instrument) {
      const double runs = counted->nloops > 0 && IsShared(node->plan) ? gathers : counted->nloops;
      loops = static_cast<int64_t>(runs);
      if (runs > 0) actual = counted->ntuples / runs;
    }
    result_.Add({depth, std::string(Call([&] { return NameOfNode(learned_.plan, node->plan); })),
                 NamesOf(ours), theirs.rel != nullptr ? Cell(theirs.rows()) : Cell(),
                 found ? ours.rows() : node->plan->plan_rows, actual, loops,
                 std::string(provenance.source),
                 provenance.reason != nullptr ? Cell(std::string(provenance.reason)) : Cell()});
  }

  static Provenance Unnoted(const ::Plan* node) {
    if (settings.enable == kEnableOff) return {.reason = "ufl_qa.enable is off."};
    if (IsA(node, Append) || IsA(node, MergeAppend)) return {"its parts"};
    return {.reason = IsJoin(node) ? "The join is estimated from the rows of its inputs."
                                   : "It is no plain scan of a table."};
  }

  const Statement& statement_;
  ParamListInfo parameters_;
  ResultRows& result_;
  PlanWithState learned_;
  PlanWithState stock_;
  std::set<const PlanState*> seen_;
};

}  // namespace

UFL_SQL_FUNCTION(ufl_qa_explain) {
  ResultRows result(fcinfo);
  const Arguments arguments(fcinfo);
  const bool actual = DatumGetBool(arguments.Get("actual"));
  const ScratchContext scratch;
  const Statement statement = ParseStatement(arguments.Text("query"), Parameters::kInferred);
  ReadOnly([&] {
    Explainer(statement, BindParameters(statement, arguments.Get("params")), result)
        .Explain(actual);
  });
  return 0;
}

}  // namespace ufl::pg

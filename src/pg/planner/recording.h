#pragma once

// Planning a query while keeping the planner's state, and where its estimates came from.

#include "pg/backend/server.h"

extern "C" {
#include <nodes/params.h>
#include <nodes/pathnodes.h>
#include <nodes/plannodes.h>
}

namespace ufl::pg {

// What ufl_qa.explain says of one scan or join.
struct Provenance {
  const char* source = "PostgreSQL";
  // A sentence on what was left to PostgreSQL and why; null if nothing was.
  const char* reason = nullptr;
};

struct EstimateNote {
  const PlannerInfo* root;
  Relids relations;
  Provenance provenance;
};

struct PlanWithState {
  PlannedStmt* plan = nullptr;
  // The planner's state for the outermost query; null if that scans nothing.
  PlannerInfo* root = nullptr;
  // The PlannerInfo of each query level that scans something, in the order of their planning.
  List* levels = NIL;
  // Of EstimateNote. A later one overrides an earlier one.
  List* notes = NIL;
};

// Plans a query, and changes it in doing so. Throws.
[[nodiscard]] PlanWithState PlanKeepingState(Query* query, const char* text,
                                             ParamListInfo parameters);

// Whether this level is being planned by PlanKeepingState. If not, the calls below do nothing, and
// nobody need work out a reason.
[[nodiscard]] bool IsRecorded(const PlannerInfo* root);
// These may longjmp.
void RecordLevel(PlannerInfo* root);
// Of a scan or a join. The texts are copied.
void NoteEstimate(const PlannerInfo* root, const RelOptInfo* rel, const Provenance& provenance);

}  // namespace ufl::pg

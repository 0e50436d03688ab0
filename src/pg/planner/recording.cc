#include "pg/planner/recording.h"

#include <utility>

#include "pg/backend/boundary.h"
#include "pg/backend/lists.h"

extern "C" {
#include <tcop/tcopprot.h>
}

namespace ufl::pg {
namespace {

// Planning can run functions, which plan queries in their turn.
struct Recording {
  static inline Recording* innermost = nullptr;

  explicit Recording(const Query* query) : query(query), outer(std::exchange(innermost, this)) {}
  ~Recording() { innermost = outer; }
  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;

  const Query* query;
  Recording* outer;
  // The genetic search plans joins in contexts that it deletes.
  MemoryContext context = CurrentMemoryContext;
  PlanWithState state;
};

}  // namespace

PlanWithState PlanKeepingState(Query* query, const char* text, ParamListInfo parameters) {
  Recording recording(query);
  recording.state.plan =
      Call([&] { return pg_plan_query(query, text, CURSOR_OPT_PARALLEL_OK, parameters); });
  return recording.state;
}

bool IsRecorded(const PlannerInfo* root) {
  if (Recording::innermost == nullptr) return false;
  while (root->parent_root != nullptr) root = root->parent_root;
  return root->parse == Recording::innermost->query;
}

void RecordLevel(PlannerInfo* root) {
  if (!IsRecorded(root)) return;
  PlanWithState& state = Recording::innermost->state;
  if (root->parent_root == nullptr) state.root = root;
  state.levels = list_append_unique_ptr(state.levels, root);
}

void NoteEstimate(const PlannerInfo* root, const RelOptInfo* rel, const Provenance& provenance) {
  if (!IsRecorded(root)) return;
  Recording& recording = *Recording::innermost;
  MemoryContext outer = MemoryContextSwitchTo(recording.context);
  const Provenance kept{pstrdup(provenance.source),
                        provenance.reason != nullptr ? pstrdup(provenance.reason) : nullptr};
  recording.state.notes =
      lappend(recording.state.notes, New(EstimateNote{root, bms_copy(rel->relids), kept}));
  MemoryContextSwitchTo(outer);
}

}  // namespace ufl::pg

#include <algorithm>
#include <initializer_list>
#include <optional>
#include <utility>
#include <vector>

#include "pg/planner/modelled_scan.h"

#include "pg/backend/boundary.h"
#include "pg/backend/lists.h"
#include "pg/planner/bitmap_paths.h"
#include "pg/planner/index_costs.h"

extern "C" {
#include <optimizer/cost.h>
#include <optimizer/optimizer.h>
#include <optimizer/pathnode.h>
#include <optimizer/paths.h>
#include <optimizer/restrictinfo.h>
}

namespace ufl::pg {
namespace {

// Only so many of the cheapest bitmaps are tried together.
constexpr size_t kMostCandidates = 5;

// The functions from here to CreatePathsWithout may longjmp.

List* PartsOf(Path* bitmap) {
  if (IsA(bitmap, BitmapAndPath)) return As<BitmapAndPath>(bitmap)->bitmapquals;
  return IsA(bitmap, BitmapOrPath) ? As<BitmapOrPath>(bitmap)->bitmapquals : NIL;
}

// The bare clauses that all rows in a bitmap pass.
List* ClausesOf(Path* bitmap) {
  List* clauses = NIL;
  if (IsA(bitmap, IndexPath)) {
    const IndexPath& path = *As<IndexPath>(bitmap);
    for (const IndexClause* clause : Each<IndexClause>(path.indexclauses)) {
      clauses = clause->lossy ? list_concat(clauses, get_actual_clauses(clause->indexquals))
                              : lappend(clauses, clause->rinfo->clause);
    }
    return list_concat(clauses, path.indexinfo->indpred);
  }
  const bool all = IsA(bitmap, BitmapAndPath);
  for (Path* part : Each<Path>(PartsOf(bitmap))) {
    List* own = ClausesOf(part);
    clauses = all ? list_concat_unique(clauses, own) : lappend(clauses, make_ands_explicit(own));
  }
  return all ? clauses : lappend(NIL, make_orclause(clauses));
}

// Whether it holds every row of the scan, which one arm of an OR does not.
bool CoversScan(const IndexPath& path) {
  const IndexOptInfo& index = *path.indexinfo;
  const auto is_own = [&](const IndexClause* clause) {
    return list_member_ptr(index.rel->baserestrictinfo, clause->rinfo);
  };
  return index.amhasgetbitmap && path.path.param_info == nullptr && path.indexorderbys == NIL &&
         (index.indpred == NIL ? path.indexclauses != NIL : index.predOK) &&
         std::ranges::all_of(Each<IndexClause>(path.indexclauses), is_own);
}

bool HasKeyAmong(const IndexOptInfo& index, const Bitmapset* columns) {
  return std::ranges::any_of(std::span(index.indexkeys, index.nkeycolumns), [&](int key) {
    return key == 0 || bms_is_member(key - FirstLowInvalidHeapAttributeNumber, columns);
  });
}

// Runs create_index_paths as if no index had these abilities. Throws.
List* CreatePathsWithout(PlannerInfo* root, RelOptInfo* rel,
                         std::initializer_list<bool IndexOptInfo::*> abilities) {
  std::vector<bool*> taken;
  // Planning goes on if memory runs out, so none may be taken by then.
  taken.reserve(list_length(rel->indexlist) * abilities.size());
  for (IndexOptInfo* index : Each<IndexOptInfo>(rel->indexlist)) {
    for (const auto ability : abilities) {
      if (std::exchange(index->*ability, false)) taken.push_back(&(index->*ability));
    }
  }
  List* costed = CreateIndexPaths(root, rel);
  for (bool* ability : taken) *ability = true;
  return costed;
}

class BitmapChooser {
 public:
  BitmapChooser(PlannerInfo* root, RelOptInfo* rel, const ModelledScan& scan)
      : root_(root), rel_(rel), scan_(scan) {}

  // Takes PostgreSQL's choice, and its parts.
  void OfferTree(Path* bitmap) {
    Correct(bitmap);
    if (!IsA(bitmap, BitmapAndPath)) return Offer(bitmap);
    for (Path* part : Each<Path>(PartsOf(bitmap))) Offer(part);
    Keep(ScanOf(bitmap));
  }

  void Offer(Path* bitmap) {
    if (std::ranges::count(candidates_, bitmap, &BitmapHeapPath::bitmapqual) > 0) return;
    candidates_.push_back(ScanOf(bitmap));
    Keep(candidates_.back());
  }

  // From the cheapest bitmap, adds each other one that pays for itself.
  BitmapHeapPath* Choose() {
    if (candidates_.size() < 2) return best_;
    std::ranges::stable_sort(candidates_, {}, CostOf);
    candidates_.resize(std::min(candidates_.size(), kMostCandidates));
    List* parts = Call([&] { return lappend(NIL, candidates_.front()->bitmapqual); });
    Cost cost = CostOf(candidates_.front());
    for (const BitmapHeapPath* next : std::span(candidates_).subspan(1)) {
      List* more = Call([&] { return lappend(list_copy(parts), next->bitmapqual); });
      Path* both = &Call([&] { return create_bitmap_and_path(root_, rel_, more); })->path;
      if (both->total_cost >= cost || !SetShare(both)) continue;
      BitmapHeapPath* scan = ScanOf(both);
      if (CostOf(scan) >= cost) continue;
      parts = more;
      cost = CostOf(scan);
      Keep(scan);
    }
    return best_;
  }

 private:
  static Cost CostOf(const BitmapHeapPath* scan) { return scan->path.total_cost; }

  [[nodiscard]] BitmapHeapPath* ScanOf(Path* bitmap) const {
    return Call([&] { return create_bitmap_heap_path(root_, rel_, bitmap, nullptr, 1, 0); });
  }

  void Keep(BitmapHeapPath* scan) {
    if (best_ == nullptr || CostOf(scan) < CostOf(best_)) best_ = scan;
  }

  void Correct(Path* bitmap) const {
    if (IsA(bitmap, IndexPath)) return;
    // Only the whole is asked for rows; the parts of an AND may yet stand alone.
    if (IsA(bitmap, BitmapAndPath)) {
      for (Path* part : Each<Path>(PartsOf(bitmap))) Correct(part);
    }
    SetShare(bitmap);
  }

  // Of an AND or an OR. False if the model cannot tell.
  bool SetShare(Path* bitmap) const {
    const ModelledScan::Estimate estimate =
        scan_.EstimateOf(Call([&] { return AsRestrictions(root_, ClausesOf(bitmap)); }));
    if (estimate.unread != NIL) return false;
    (IsA(bitmap, BitmapAndPath) ? As<BitmapAndPath>(bitmap)->bitmapselectivity
                                : As<BitmapOrPath>(bitmap)->bitmapselectivity) = estimate.share;
    return true;
  }

  PlannerInfo* root_;
  RelOptInfo* rel_;
  const ModelledScan& scan_;
  std::vector<BitmapHeapPath*> candidates_;
  BitmapHeapPath* best_ = nullptr;
};

}  // namespace

bool MayCombineBitmaps(RelOptInfo* rel) {
  if (!enable_bitmapscan || rel->lateral_relids != nullptr ||
      std::ranges::none_of(Each<IndexOptInfo>(rel->indexlist), UsesLearnedCosts)) {
    return false;
  }
  Bitmapset* columns = nullptr;
  bool has_or = false;
  for (RestrictInfo* clause : Each<RestrictInfo>(rel->baserestrictinfo)) {
    pull_varattnos(As<Node>(clause->clause), rel->relid, &columns);
    has_or |= restriction_is_or_clause(clause);
  }
  const auto may_serve = [&](const IndexOptInfo* index) {
    return index->amhasgetbitmap && (index->indpred != NIL || HasKeyAmong(*index, columns));
  };
  return std::ranges::count_if(Each<IndexOptInfo>(rel->indexlist), may_serve) > (has_or ? 0 : 1);
}

void CreateCombinedIndexPaths(PlannerInfo* root, RelOptInfo* rel) {
  const std::optional<ModelledScan> scan = ModelledScan::ForPlanner(root, rel);
  if (!scan) return Call([&] { create_index_paths(root, rel); });
  // Among other paths, a bitmap at the wrong cost would drive them out, or be driven out.
  List* costed =
      CreatePathsWithout(root, rel, {&IndexOptInfo::amhasgettuple, &IndexOptInfo::amcanparallel});
  List* bitmap_scans = std::exchange(rel->pathlist, NIL);
  rel->partial_pathlist = NIL;
  CreatePathsWithout(root, rel, {&IndexOptInfo::amhasgetbitmap});

  BitmapChooser chooser(root, rel, *scan);
  for (Path* path : Each<Path>(bitmap_scans)) {
    if (path->param_info == nullptr) {
      chooser.OfferTree(As<BitmapHeapPath>(path)->bitmapqual);
    } else {
      Call([&] { add_path(rel, path); });
    }
  }
  for (IndexPath* path : Each<IndexPath>(costed)) {
    if (CoversScan(*path)) chooser.Offer(&path->path);
  }
  BitmapHeapPath* best = chooser.Choose();
  if (best == nullptr) return;
  Call([&] {
    if (rel->consider_parallel) create_partial_bitmap_paths(root, rel, best->bitmapqual);
    add_path(rel, &best->path);
  });
}

}  // namespace ufl::pg

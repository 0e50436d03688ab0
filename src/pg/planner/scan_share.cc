// The parts of ModelledScan that turn what was read into a share of today's table.

#include <algorithm>
#include <cmath>

#include "core/estimate/close_columns.h"
#include "pg/planner/modelled_scan.h"

#include "pg/backend/boundary.h"
#include "pg/backend/lists.h"
#include "pg/catalog/freshness.h"
#include "pg/planner/unread_clauses.h"

extern "C" {
#include <optimizer/optimizer.h>
}

namespace ufl::pg {
namespace {

// The planner gives a table that was never vacuumed at least so many pages.
constexpr double kAssumedPages = 10;

// Whether it has a lower bound and no upper one that the model can place, as "since noon" has.
bool ReachesPastLargest(const estimate::Predicate& rows, const estimate::Model& model) {
  return rows.AnyCondition([&](const estimate::Condition& condition) {
    const auto spans = condition.values.spans();
    return condition.column < model.table_columns() &&
           spans.front().begin > estimate::kFirstValue &&
           spans.back().end >= model.columns()[condition.column].cells();
  });
}

// Whether each term asks some column for values that it never held.
bool AsksForNewValues(const estimate::Predicate& rows, const estimate::Model& model) {
  if (rows.is_tree()) return false;
  return std::ranges::all_of(rows.terms(), [&](const estimate::Conjunction& term) {
    return std::ranges::any_of(term, [&](const estimate::Condition& condition) {
      return model.columns()[condition.column].Share(condition.values) == 0;
    });
  });
}

double LearnedShare(const LearnedTable& table, const estimate::Predicate& rows) {
  const std::span<const ColumnType> types = table.columns();
  const auto are_alike = [&](size_t a, size_t b) {
    return types[a].type == types[b].type && HasScalars(types[a].type);
  };
  const auto number_of = [&](size_t column, std::string_view bytes) {
    const ColumnType& type = types[column];
    return Call(
        [&] { return ScalarOf(RestoredValue(type, bytes).datum(), type.type).value_or(0); });
  };
  const double factor = estimate::CloseColumnsFactor(table.model(), rows, {are_alike, number_of});
  return std::min(table.Stack(rows).share * factor, 1.0);
}

}  // namespace

ModelledScan::Estimate ModelledScan::EstimateOf(List* clauses) const {
  const Reading reading = ReadClauses(clauses);
  Estimate estimate{.read = reading.read, .unread = reading.unread};
  double tried_share = 1;
  if (reading.unread != NIL && tries_clauses_) {
    UnreadClauses unread(root_, rel_->relid, table_->columns(), table_->model());
    List* tried = NIL;
    List* left = NIL;
    for (RestrictInfo* clause : Each<RestrictInfo>(reading.unread)) {
      estimate.guessed |= GuessAt(*clause);
      List*& list = MayUse(*clause) && unread.Add(*clause) ? tried : left;
      list = Call([&] { return lappend(list, clause); });
    }
    const std::optional<double> share =
        tried == NIL ? std::nullopt
                     : unread.ShareAmong(reading.rows, StockSelectivity(tried), Allowance());
    if (share) {
      tried_share = *share;
      estimate.tried = tried;
      estimate.unread = left;
    }
  }
  List* known = Call([&] { return list_concat_copy(estimate.read, estimate.tried); });
  if (known != NIL) estimate.share = Selectivity(reading.rows, known, tried_share);
  return estimate;
}

std::optional<double> ModelledScan::ShareOfRecent(const RecentRows& recent, List* clauses,
                                                  double tried_share) const {
  const ClauseReader reader(root_, rel_->relid, recent.columns(), recent.model());
  UnreadClauses unread(root_, rel_->relid, recent.columns(), recent.model());
  estimate::Predicate rows = estimate::Predicate::EveryRow();
  for (const RestrictInfo* clause : Each<RestrictInfo>(clauses)) {
    if (const std::optional<estimate::Predicate> read = reader.Read(As<Node>(clause->clause))) {
      rows = rows.And(*read);
    } else if (!unread.Add(*clause)) {
      return std::nullopt;
    }
  }
  const std::optional<double> share = unread.ShareAmong(rows, tried_share, RecentRows::kRows);
  return share ? std::optional(recent.model().Share(rows) * *share) : std::nullopt;
}

double ModelledScan::Selectivity(const estimate::Predicate& rows, List* clauses,
                                 double tried_share) const {
  const estimate::Model& model = table_->model();
  double share = LearnedShare(*table_, rows) * tried_share;
  const bool may_be_new = share == 0 || ReachesPastLargest(rows, model);
  if (share == 0) share = model.UnseenShare();
  const double learned_pages = table_->description()->baseline()->pages();
  const double pages = rel_->pages;
  if (rel_->fdwroutine != nullptr) return share;
  if (pages <= std::max(learned_pages, kAssumedPages)) {
    if (!AsksForNewValues(rows, model)) return share;
    // New rows can fill free space, where only the counters show them.
    const auto writes = static_cast<double>(WritesSince(root_->simple_rte_array[rel_->relid]->relid,
                                                        *table_->description()->baseline()));
    return std::max(share, std::min(StockSelectivity(clauses), writes / model.table_rows()));
  }

  double unknown_pages = pages - learned_pages;
  const auto recent = table_->Recent(rel_->pages, ColumnsOf(clauses, rel_->relid));
  if (const auto recent_share =
          recent ? ShareOfRecent(*recent, clauses, tried_share) : std::nullopt) {
    const double recent_rows = recent->model().table_rows();
    share = std::lerp(share, *recent_share, recent_rows / (recent_rows + model.table_rows()));
    // The newest rows lie past the last page that was read.
    unknown_pages = std::max(unknown_pages - recent->pages(), 0.0) +
                    std::floor(recent->pages() / double{RecentRows::kPages});
  }
  if (!may_be_new) return share;
  // PostgreSQL can look up a column's largest value in an index, so it may know better.
  return std::max(share, std::min(StockSelectivity(clauses), unknown_pages / pages));
}

double ModelledScan::StockSelectivity(List* clauses) const {
  return Call([&] {
    return clauselist_selectivity(root_, clauses, static_cast<int>(rel_->relid), JOIN_INNER,
                                  nullptr);
  });
}

}  // namespace ufl::pg

// ufl_qa.estimates and ufl_qa.estimate_detail.

#include <array>
#include <chrono>
#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include "pg/planner/modelled_scan.h"

#include "pg/backend/boundary.h"
#include "pg/backend/values.h"
#include "pg/catalog/access.h"
#include "pg/planner/filter_plan.h"
#include "pg/query/heap_page.h"

namespace ufl::pg {
namespace {

using estimate::kMembers;

// Summed over the partitions.
struct Line {
  std::optional<double> rows = 0;
  std::optional<double> weight;
  std::optional<int64_t> bytes = 0;
  std::optional<double> microseconds = 0;
};
// The stack comes after its members.
using Lines = std::array<Line, kMembers + 1>;

template <class Number>
void Add(std::optional<Number>& sum, std::optional<Number> added) {
  sum = sum && added ? std::optional(*sum + *added) : std::nullopt;
}

template <class Body>
auto Timed(Line& line, const Body& body) {
  const auto start = std::chrono::steady_clock::now();
  const auto result = body();
  const std::chrono::duration<double, std::micro> time = std::chrono::steady_clock::now() - start;
  Add(line.microseconds, {time.count()});
  return result;
}

void AddScan(const ModelledScan& scan, const estimate::Predicate& rows, Lines& lines) {
  const estimate::Model& model = scan.table().model();
  // Sizes tell of the columns that the user may not read.
  const auto size = [&](size_t bytes) {
    return scan.all_is_visible() ? std::optional<int64_t>(bytes) : std::nullopt;
  };
  Line& stack = lines.back();
  const estimate::Stacked stacked = Timed(stack, [&] { return scan.table().Stack(rows); });
  Add(stack.rows, {stacked.share * model.table_rows()});
  Add(stack.bytes, size(scan.table().description()->model_bytes()));
  const double part = *stack.rows > 0 ? stacked.share * model.table_rows() / *stack.rows : 1;
  for (size_t i = 0; i < kMembers; ++i) {
    const auto member = static_cast<estimate::MemberId>(i);
    Line& line = lines[i];
    const std::optional<double> share = Timed(line, [&] { return model.Share(rows, member); });
    Add(line.rows, share ? std::optional(*share * model.table_rows()) : std::nullopt);
    Add(line.bytes, size(model.StoredBytes(member)));
    line.weight = std::lerp(line.weight.value_or(0),
                            i < estimate::kStackedMembers ? stacked.weights[i] : 0, part);
  }
}

// Why no model answers for the scan, or null.
const char* TryScan(PlannerInfo* root, RelOptInfo* rel, Lines& lines) {
  const std::optional<ModelledScan> scan = ModelledScan::Of(root, rel);
  if (!scan) {
    if (!IsPlainScan(root, rel)) return "It is no plain scan of a table.";
    const OpenRelation table(root->simple_rte_array[rel->relid]->relid, NoLock);
    const bool is_empty_partition =
        IS_OTHER_REL(rel) && IsHeap(table.get()) && PageCount(table.get()) == 0;
    return is_empty_partition ? nullptr : "The table has no model that can be used.";
  }
  const ModelledScan::Reading reading = scan->ReadClauses();
  if (reading.unread != NIL || (reading.read == NIL && !scan->all_is_visible())) {
    return "A model cannot read one of its clauses, or you may not see all the rows.";
  }
  AddScan(*scan, reading.rows, lines);
  return nullptr;
}

Lines Estimate(const Arguments& arguments) {
  Lines lines;
  const char* obstacle = nullptr;
  PlanFilter(arguments.Text("query"), arguments.Get("params"), [&](PlannerInfo* root) {
    const std::optional<std::vector<RelOptInfo*>> scans = ScansOfOneTable(root);
    if (!scans) obstacle = "It is not a filter on one table.";
    for (RelOptInfo* rel : scans.value_or(std::vector<RelOptInfo*>())) {
      if (obstacle == nullptr) obstacle = TryScan(root, rel, lines);
    }
  });
  if (obstacle != nullptr) {
    Report(NOTICE, "no model answers this query", obstacle);
    lines.fill({std::nullopt, std::nullopt, std::nullopt, std::nullopt});
  }
  return lines;
}

std::string NameOf(size_t line) {
  return std::string(line < kMembers ? estimate::kMemberNames[line] : "stack");
}

}  // namespace

UFL_SQL_FUNCTION(ufl_qa_estimates) {
  ResultRows result(fcinfo);
  const Lines lines = Estimate(Arguments(fcinfo));
  for (size_t i = 0; i < lines.size(); ++i) result.Add({NameOf(i), lines[i].rows, lines[i].weight});
  return 0;
}

UFL_SQL_FUNCTION(ufl_qa_estimate_detail) {
  ResultRows result(fcinfo);
  const Lines lines = Estimate(Arguments(fcinfo));
  for (size_t i = 0; i < lines.size(); ++i) {
    const auto& [rows, weight, bytes, microseconds] = lines[i];
    result.Add({NameOf(i), rows, weight, bytes, microseconds});
  }
  return 0;
}

}  // namespace ufl::pg

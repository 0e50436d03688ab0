// ufl_qa.learn_joins.

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "pg/backend/attempt.h"
#include "pg/backend/values.h"
#include "pg/catalog/joins/refresh.h"
#include "pg/catalog/learning.h"
#include "pg/catalog/marker.h"
#include "pg/catalog/options.h"
#include "pg/planner/joins/query_links.h"
#include "pg/sql/status.h"

extern "C" {
#include <catalog/pg_inherits.h>
}

namespace ufl::pg {
namespace {

// A workload holds statements that no longer run, or whose parameters have no type. They are left
// out, unless nothing else remains.
std::vector<Link> LinksOf(const std::vector<std::string>& queries) {
  std::vector<Link> links;
  const std::vector<Oid> learnable = LearnableTables();
  const auto add = [&](const std::string& query) {
    const ScratchContext scratch;
    for (Link& link : LinksInQuery(query)) {
      if (!std::ranges::binary_search(learnable, link.from.table) ||
          !std::ranges::binary_search(learnable, link.to.table) || !link.Normalize()) {
        continue;
      }
      RequireOwner(link.from.table);
      RequireOwner(link.to.table);
      links.push_back(std::move(link));
    }
  };
  std::vector<std::string> failures;
  for (const std::string& query : queries) {
    if (const auto failure = FailureOf([&] { add(query); })) failures.push_back(*failure);
  }
  if (failures.empty()) return links;
  if (failures.size() == queries.size()) add(queries.front());
  Report(WARNING,
         "left out " + std::to_string(failures.size()) + " of " + std::to_string(queries.size()) +
             " queries",
         "The first error was: " + failures.front() + ".");
  return links;
}

// Marks a table, and any of its partitions that is not marked yet. Returns all of them.
std::vector<Oid> Mark(Oid root, const std::set<std::string>& words) {
  LockAsOwner(root);
  const std::optional<std::string> before = ReadMarker(OpenRelation(root, NoLock).get());
  TableOptions options = ParseOptions(before.value_or(""));
  for (const std::string& word : words) {
    if (std::ranges::count(options.joins, word) == 0) options.joins.push_back(word);
  }
  if (before != FormatOptions(options)) SetMarker(root, FormatOptions(options));
  std::vector<Oid> tables{root};
  if (KindOf(root) != RELKIND_PARTITIONED_TABLE) return tables;

  options.joins.clear();
  List* tree = Call([&] { return find_all_inheritors(root, kLearningLock, nullptr); });
  for (int i = 1; i < list_length(tree); ++i) {
    const Oid id = list_nth_oid(tree, i);
    if (KindOf(id) == RELKIND_FOREIGN_TABLE) continue;
    if (!ReadMarker(OpenRelation(id, NoLock).get())) SetMarker(id, FormatOptions(options));
    tables.push_back(id);
  }
  return tables;
}

}  // namespace

UFL_SQL_FUNCTION(ufl_qa_learn_joins) {
  RequireWritable("ufl_qa.learn_joins()");
  const Arguments arguments(fcinfo);
  (void)arguments.Get("queries");
  ResultRows result(fcinfo);
  std::map<Oid, std::set<std::string>> words;
  for (const Link& link : LinksOf(*arguments.Texts("queries"))) {
    auto [from, to] = WordsOf(link);
    words[link.from.table].insert(std::move(from));
    words[link.to.table].insert(std::move(to));
  }
  if (words.empty()) {
    Report(WARNING, "the queries hold no join that can be learned",
           "Such a join equates columns of two tables.");
    return 0;
  }
  std::vector<Oid> tables;
  for (const auto& [root, own] : words)
    std::ranges::copy(Mark(root, own), std::back_inserter(tables));
  const std::vector<Oid> refreshed = RefreshJoins(tables, Wait::kIfNeeded);
  ShrinkToBudgets(refreshed);
  for (const Oid id : tables) {
    const OpenRelation table(id, NoLock);
    if (!ReadSection(id, Section::kModel)) LearnTableOrNoteFailure(table.get());
    AddStatus(table.get(), result);
  }
  return 0;
}

}  // namespace ufl::pg

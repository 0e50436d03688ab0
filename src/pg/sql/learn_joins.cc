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
#include "pg/catalog/locks.h"
#include "pg/catalog/marker.h"
#include "pg/catalog/model_cache.h"
#include "pg/catalog/options.h"
#include "pg/catalog/table_size.h"
#include "pg/planner/joins/query_links.h"
#include "pg/sql/status.h"

namespace ufl::pg {
namespace {

// For each table, what its marker is to say of its joins.
using Words = std::map<Oid, std::set<std::string>>;

Words WordsIn(const std::string& query, const std::vector<Oid>& learnable) {
  const ScratchContext scratch;
  Words words;
  for (Link& link : LinksInQuery(query)) {
    if (!std::ranges::binary_search(learnable, link.from.table) ||
        !std::ranges::binary_search(learnable, link.to.table) || !link.Normalize()) {
      continue;
    }
    RequireOwner(link.from.table);
    RequireOwner(link.to.table);
    auto [from, to] = WordsOf(link);
    words[link.from.table].insert(std::move(from));
    words[link.to.table].insert(std::move(to));
  }
  return words;
}

// A workload holds statements that no longer run, or whose parameters have no type. They are left
// out, unless nothing else remains.
Words WordsIn(const std::vector<std::string>& queries) {
  Words words;
  const std::vector<Oid> learnable = LearnableTables();
  const auto add = [&](const std::string& query) {
    WithoutKeepingLocks([&] {
      for (auto& [table, own] : WordsIn(query, learnable)) words[table].merge(own);
    });
  };
  std::vector<std::string> failures;
  for (const std::string& query : queries) {
    if (const auto failure = FailureOf([&] { add(query); })) failures.push_back(*failure);
  }
  if (failures.empty()) return words;
  if (failures.size() == queries.size()) add(queries.front());
  Report(WARNING,
         "left out " + std::to_string(failures.size()) + " of " + std::to_string(queries.size()) +
             " queries",
         "The first error was: " + failures.front() + ".");
  return words;
}

// Marks a table, and any of its partitions that is not marked yet. Returns all of them.
std::vector<Oid> Mark(Oid root, const std::set<std::string>& words) {
  const std::optional<std::string> before = ReadMarker(OpenRelation(root, NoLock).get());
  TableOptions options = ParseOptions(before.value_or(""));
  for (const std::string& word : words) {
    if (std::ranges::count(options.joins, word) == 0) options.joins.push_back(word);
  }
  if (before != FormatOptions(options)) SetMarker(root, FormatOptions(options));
  std::vector<Oid> tables{root};
  if (KindOf(root) != RELKIND_PARTITIONED_TABLE) return tables;

  options.joins.clear();
  for (const Oid id : OwnedWithPartitions(root)) {
    if (id == root || KindOf(id) == RELKIND_FOREIGN_TABLE) continue;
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
  const Words words = WordsIn(*arguments.Texts("queries"));
  if (words.empty()) {
    Report(WARNING, "the queries hold no join that can be learned",
           "Such a join equates columns of two tables.");
    return 0;
  }
  LockToLearn([&] {
    std::vector<Oid> all;
    for (const auto& [root, own] : words)
      std::ranges::copy(OwnedWithPartitions(root), std::back_inserter(all));
    return all;
  });
  std::vector<Oid> tables;
  for (const auto& [root, own] : words)
    std::ranges::copy(Mark(root, own), std::back_inserter(tables));
  const std::vector<Oid> refreshed = RefreshJoins(tables, Wait::kIfNeeded);
  ShrinkToBudgets(refreshed);
  for (const Oid id : tables) {
    const OpenRelation table(id, NoLock);
    if (!FindLearnedTable(id, std::set<AttrNumber>())) {
      LearnTableOrNoteFailure(table.get());
      RecordLearnedSize(table.get());
    }
    AddStatus(table.get(), result);
  }
  return 0;
}

}  // namespace ufl::pg

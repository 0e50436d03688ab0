#include "pg/query/shards/shares.h"

#include <algorithm>
#include <set>

#include "pg/backend/values.h"
#include "pg/query/cofactors/sql/sql_text.h"
#include "pg/query/shards/counts.h"

namespace ufl::pg {
namespace {

std::string NamesOf(const auto& parts) {
  std::vector<std::string> names;
  for (const Part* part : parts) names.push_back(part->name);
  return Joined(names, ", ");
}

std::string Pretty(size_t bytes) {
  return std::string(
      BytesOf(Call([&] { return DirectFunctionCall1(pg_size_pretty, Int64GetDatum(bytes)); })));
}

std::optional<std::string> Supplies(const Placement& placement, const ShardTask& task) {
  std::vector<std::string> shipped;
  std::vector<std::string> own;
  for (size_t input = 0; input < task.queries.size(); ++input) {
    const std::string name = placement.source().split().inputs[input]->name;
    if (task.queries[input].empty()) {
      shipped.push_back(name + " (" + Pretty(placement.ShipmentOf(input).bytes) + ")");
    } else if (input != placement.facts()) {
      own.push_back(name);
    }
  }
  std::vector<std::string> notes;
  if (!shipped.empty()) notes.push_back("is shipped " + Joined(shipped, ", "));
  if (!own.empty()) notes.push_back("has its own " + Joined(own, ", "));
  return notes.empty() ? std::nullopt : std::optional(Joined(notes, "; "));
}

// For parts that are all fetched, or all this server's own.
Share ReadHere(size_t input, std::span<const Part* const> parts) {
  std::set<std::string> reasons;
  for (const Part* part : parts) {
    const std::string from = part->IsOnShard() ? " from " + Quoted(part->shard.name) : "";
    const std::string why =
        part->why_fetched.empty() ? "it is not the largest input on shards" : part->why_fetched;
    if (part->IsOnShard() || !part->why_fetched.empty())
      reasons.insert(Sql("fetched{from}: {why}", {{"from", from}, {"why", why}}));
  }
  Share share{input, NamesOf(parts), "coordinator"};
  if (!reasons.empty()) share.note = Joined(std::vector(reasons.begin(), reasons.end()), "; ");
  return share;
}

bool IsReadHere(const Placement& placement, size_t input) {
  return placement.tasks().empty() || placement.CountedRows(input).has_value() ||
         !placement.Rest().empty();
}

std::vector<Share> DescribeFacts(const Placement& placement) {
  std::vector<Share> shares;
  for (const ShardTask& task : placement.tasks()) {
    shares.push_back({placement.facts(), NamesOf(task.parts), "shard " + Quoted(task.shard().name),
                      Supplies(placement, task)});
  }
  for (const auto& parts : placement.Rest()) shares.push_back(ReadHere(placement.facts(), parts));
  const std::vector<int64_t> rows = CountFacts(placement);
  const std::vector<ShareCount> join_rows = CountShares(placement, 0, std::nullopt, true);
  for (size_t s = 0; s < shares.size(); ++s) {
    shares[s].rows = rows[s];
    shares[s].join_rows = join_rows[s].estimate;
  }
  return shares;
}

}  // namespace

std::vector<Share> DescribeShares(const Placement& placement) {
  const bool is_pushed = !placement.tasks().empty();
  std::vector<Share> shares = is_pushed ? DescribeFacts(placement) : std::vector<Share>();
  for (size_t input = 0; input < placement.source().split().inputs.size(); ++input) {
    if ((is_pushed && input == placement.facts()) || !IsReadHere(placement, input)) continue;
    for (const Part& part : placement.PartsOf(input).parts)
      shares.push_back(ReadHere(input, std::vector{&part}));
  }
  return shares;
}

}  // namespace ufl::pg

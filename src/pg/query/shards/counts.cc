#include "pg/query/shards/counts.h"

#include <algorithm>

#include "core/join/join_walk.h"
#include "pg/backend/values.h"

namespace ufl::pg {
namespace {

// The answer is a row's text, as (12,9,15,f,sample).
ShareCount Read(const Answer& answer, const Shard& shard) {
  if (answer.size() != 1 || std::ranges::count(answer.front(), ',') != 4) RefuseAnswer(shard);
  std::string_view rest = std::string_view(answer.front()).substr(1);
  const auto next = [&] {
    std::string field(rest.substr(0, rest.find(',')));
    rest.remove_prefix(std::min(field.size() + 1, rest.size()));
    return field;
  };
  const auto bound = [&] {
    const std::string field = next();
    return field.empty() ? -1 : CountIn({field}, shard);
  };
  return {CountIn({next()}, shard), bound(), bound(), next() == "t"};
}

}  // namespace

std::vector<ShareCount> CountShares(const Placement& placement, std::optional<double> max_error,
                                    std::optional<int64_t> microseconds, bool with_rest) {
  const std::string arguments =
      std::string(max_error ? Call([&] { return psprintf("%.17g", *max_error); }) : "NULL") + ", " +
      (microseconds ? "'" + std::to_string(*microseconds) + " microseconds'" : "NULL");
  std::vector<ShareCount> rest;
  const std::vector<Answer> answers = placement.Run("shard_count", "", arguments, [&] {
    if (!with_rest) return;
    for (const auto& parts : placement.Rest()) {
      FactorizedSource part(placement.source(), placement.facts(),
                            placement.PartsOf(placement.facts()).PlanOf(parts));
      const int64_t rows = JoinWalk(part.tree(), part.sources()).Count();
      rest.push_back({rows, rows, rows, true});
      part.Close();
    }
  });
  std::vector<ShareCount> counts;
  for (const ShardTask& task : placement.tasks())
    counts.push_back(Read(answers[counts.size()], task.shard()));
  counts.insert(counts.end(), rest.begin(), rest.end());
  return counts;
}

std::vector<int64_t> CountFacts(const Placement& placement) {
  const InputParts& facts = placement.PartsOf(placement.facts());
  std::vector<Question> questions;
  for (const ShardTask& task : placement.tasks()) {
    questions.push_back({task.parts.front(),
                         "SELECT ufl_qa.shard_count($1, 0, NULL, '{}')",
                         {TextDatum(task.queries[placement.facts()])}});
  }
  const std::vector<Answer> answers = Ask(facts.plan, questions);
  std::vector<int64_t> counts;
  for (const ShardTask& task : placement.tasks())
    counts.push_back(Read(answers[counts.size()], task.shard()).estimate);
  for (const auto& parts : placement.Rest()) {
    int64_t& count = counts.emplace_back();
    Execute(facts.PlanOf(parts), "", nullptr, [&](TupleTableSlot* /*row*/) { ++count; });
  }
  return counts;
}

}  // namespace ufl::pg

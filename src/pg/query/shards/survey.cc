#include "pg/query/shards/survey.h"

#include <map>

#include "pg/backend/boundary.h"
#include "pg/backend/values.h"
#include "pg/query/shards/portable.h"
#include "pg/query/shards/questions.h"

namespace ufl::pg {
namespace {

void GreetAll(std::span<InputParts> inputs) {
  std::map<Shard, std::string> refusals;
  for (InputParts& input : inputs) {
    for (Part& part : input.parts) {
      if (!part.IsPushable()) continue;
      const auto [known, is_new] = refusals.try_emplace(part.shard);
      if (is_new) known->second = Greet(input.plan, part);
      part.why_fetched = known->second;
      if (is_new && !part.why_fetched.empty())
        Report(NOTICE, "shard " + Quoted(part.shard.name) + " sends its rows: " + part.why_fetched);
    }
  }
}

void Describe(InputParts& input) {
  std::vector<Part*> parts;
  std::vector<Question> questions;
  for (Part& part : input.parts) {
    if (!part.IsPushable()) continue;
    parts.push_back(&part);
    questions.push_back(
        {&part, "SELECT ufl_qa.shard_describe($1)", {TextDatum(part.sql.unfiltered)}});
  }
  if (parts.empty()) return;
  const std::vector<Answer> answers = Ask(input.plan, questions);
  for (size_t p = 0; p < parts.size(); ++p) {
    Part& part = *parts[p];
    const List* outputs = part.sql.columns;
    if (std::ssize(answers[p]) != 1 + 2 * list_length(outputs)) RefuseAnswer(part.shard);
    part.rows = static_cast<double>(CountIn({answers[p].front()}, part.shard));
    part.types.assign(answers[p].begin() + 1, answers[p].end());
    part.why_fetched = CompareTypes(outputs, part.types);
  }
}

}  // namespace

void Survey(std::span<InputParts> inputs) {
  GreetAll(inputs);
  for (InputParts& input : inputs) Describe(input);
}

}  // namespace ufl::pg

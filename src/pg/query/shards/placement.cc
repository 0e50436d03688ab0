#include "pg/query/shards/placement.h"

#include <algorithm>

#include "pg/backend/lists.h"
#include "pg/backend/values.h"
#include "pg/backend/versions.h"
#include "pg/query/cofactors/sql/sql_text.h"
#include "pg/query/shards/exposure.h"
#include "pg/query/shards/portable.h"
#include "pg/query/shards/survey.h"
#include "pg/query/split/deparse.h"

namespace ufl::pg {
namespace {

// Comparing a copy costs about this part of fetching as many bytes.
constexpr double kCostOfComparing = 0.1;

// So few are sent whatever the estimate of the facts, which may be far too low.
constexpr double kTriflingBytes = 64 << 10;
constexpr double kWorstGuess = 4;

size_t MostShippedBytes() { return std::min(MemoryLimitBytes() / 4, size_t{512} << 20); }

// A row's message, with a length and about two characters for each byte of a value.
double FetchedBytes(const Part& part) {
  return part.rows * (7 + 4 * list_length(part.sql.columns) + 2 * part.plan->plan_width);
}

// Whether its text is safe to try on a shard: it names one table, and nothing else that is ours.
bool IsPlainTable(const Query* query) {
  const auto is_table = [](auto* entry) { return entry->rtekind == RTE_RELATION; };
  const auto is_plain = [&](auto* entry) {
    return entry->rtekind == RTE_RESULT ||
           (is_table(entry) && entry->tablesample == nullptr && entry->securityQuals == NIL &&
            entry->relkind != RELKIND_FOREIGN_TABLE);
  };
  const auto entries = Each<RangeTblEntry>(query->rtable);
  return query->cteList == NIL && std::ranges::count_if(entries, is_table) == 1 &&
         std::ranges::all_of(entries, is_plain) &&
         std::ranges::all_of(Each<TargetEntry>(query->targetList),
                             [](auto* output) { return IsA(output->expr, Var); }) &&
         !Call([&] {
           return AnyNode(query->jointree, [](Node* node) { return IsA(node, SubLink); });
         }) &&
         (query->jointree->quals == nullptr || IsPortable(query->jointree->quals));
}

// Who may use a server could declare any of its tables, and so learns nothing from a comparison.
bool MayLookAround(const Shard& shard) {
  return shard.user == GetUserId() && Call([&] {
           return DatumGetBool(DirectFunctionCall2(has_server_privilege_id,
                                                   ObjectIdGetDatum(shard.server),
                                                   CStringGetTextDatum("USAGE")));
         });
}

std::string UnionOf(const auto& parts) {
  std::vector<std::string> queries;
  for (const Part* part : parts) queries.push_back(part->sql.rows);
  return Joined(queries, " UNION ALL ");
}

}  // namespace

Placement::Placement(FactorizedSource& source, std::vector<InputParts> inputs)
    : source_(source), inputs_(std::move(inputs)), shipments_(inputs_.size()) {}

std::unique_ptr<Placement> Placement::For(FactorizedSource& source, double answer_bytes) {
  std::vector<InputParts> inputs;
  for (auto* plan : Each<PlannedStmt>(source.plans())) inputs.push_back(pg::PartsOf(plan));
  if (std::ranges::all_of(inputs, [](auto& input) { return input.parts.empty(); })) return nullptr;
  std::unique_ptr<Placement> placement(new Placement(source, std::move(inputs)));
  placement->Place(answer_bytes);
  return placement;
}

double Placement::RowsOf(size_t input) const {
  double rows = 0;
  for (const Part& part : inputs_[input].parts) rows += part.rows;
  return inputs_[input].parts.empty() ? source_.Estimates(input).plan_rows : rows;
}

double Placement::GuessShippedBytes(size_t input) const {
  return RowsOf(input) * (1 + source_.Estimates(input).plan_width) * 4 / 3;
}

void Placement::FetchAll(const std::string& why) {
  for (Part& part : inputs_[facts_].parts) {
    if (part.IsPushable()) part.why_fetched = why;
  }
}

void Placement::Place(double answer_bytes) {
  if (settings.enable_shards) Survey(inputs_);
  const auto inputs = std::views::iota(size_t{0}, inputs_.size());
  facts_ = *std::ranges::max_element(inputs, {}, [&](size_t i) {
    return std::tuple(!inputs_[i].parts.empty(),
                      source_.split().inputs[i]->kind == JoinKind::kInner, GuessShippedBytes(i));
  });
  if (!settings.enable_shards) return FetchAll("ufl_qa.enable_shards is off");
  if (source_.split().inputs[facts_]->kind != JoinKind::kInner)
    return FetchAll("an outer or semi join needs all of its rows in one place");
  join_.emplace(source_.split(), facts_);
  if (!join_->why_not().empty()) return FetchAll(join_->why_not());

  FormTasks();
  for (const size_t input : inputs) {
    if (input != facts_) FindCopies(input);
  }
  std::erase_if(tasks_, [&](const ShardTask& task) {
    const std::string why = WhyNotShipTo(task, answer_bytes);
    for (Part* part : task.parts) part->why_fetched = why;
    return !why.empty();
  });
}

void Placement::FormTasks() {
  for (Part& part : inputs_[facts_].parts) {
    if (!part.IsPushable()) continue;
    const auto found = std::ranges::find_if(tasks_, [&](const ShardTask& task) {
      return task.shard() == part.shard && task.parts.front()->types == part.types;
    });
    ShardTask& task = found != tasks_.end() ? *found : tasks_.emplace_back();
    task.parts.push_back(&part);
    task.fetched_bytes += FetchedBytes(part);
  }
  for (ShardTask& task : tasks_) {
    task.queries.resize(inputs_.size());
    task.queries[facts_] = UnionOf(task.parts);
  }
}

// A query that may give the input's rows on the shard; empty if there is none to try.
std::string Placement::CopyOf(size_t input, const Shard& shard) const {
  const std::vector<Part>& parts = inputs_[input].parts;
  Query* query = source_.split().inputs[input]->query;
  if (join_->IsComputedHere(input)) return "";
  const bool is_one_scan = parts.size() == 1 && parts.front().IsPushable();
  if (is_one_scan && parts.front().shard == shard) return parts.front().sql.rows;
  if (!MayLookAround(shard) || !Call([&] { return CallerCouldRead(query); })) return "";
  return is_one_scan ? parts.front().sql.rows : IsPlainTable(query) ? SqlOf(query) : "";
}

// A table of the same name is no proof. A shard reads an input itself only if that is the very scan
// which would otherwise be fetched and nobody else needs it, or if the rows' digests agree.
void Placement::FindCopies(size_t input) {
  const std::vector<Part>& own = inputs_[input].parts;
  if (tasks_.size() == 1 && Rest().empty() && own.size() == 1 && own.front().IsPushable() &&
      own.front().shard == tasks_.front().shard() && !join_->IsComputedHere(input)) {
    tasks_.front().queries[input] = own.front().sql.rows;
    return;
  }
  std::vector<std::pair<ShardTask*, std::string>> copies;
  std::vector<Question> questions;
  for (ShardTask& task : tasks_) {
    if (kCostOfComparing * GuessShippedBytes(input) > task.fetched_bytes) continue;
    const std::string copy = CopyOf(input, task.shard());
    if (copy.empty()) continue;
    copies.emplace_back(&task, copy);
    questions.push_back({task.parts.front(),
                         "SELECT ufl_qa.shard_digest($1)",
                         {TextDatum(join_->Selected(input, copy))}});
  }
  if (questions.empty()) return;
  const std::vector<Answer> digests = Ask(inputs_[facts_].plan, questions, [&] { Packed(input); });
  for (size_t c = 0; c < copies.size(); ++c) {
    if (digests[c] == Answer{Packed(input).digest})
      copies[c].first->queries[input] = copies[c].second;
  }
}

const Shipment& Placement::Packed(size_t input) {
  std::optional<Shipment>& shipment = shipments_[input];
  if (!shipment) {
    shipment = Pack(source_.RepeatableFeed(input), source_.split().inputs[input]->query->targetList,
                    join_->ColumnsOf(input), MostShippedBytes());
  }
  return *shipment;
}

std::string Placement::WhyNotShipTo(const ShardTask& task, double answer_bytes) {
  constexpr const char* kFewerBytes = "that moves fewer bytes";
  std::vector<size_t> shipped;
  double guess = answer_bytes;
  for (size_t input = 0; input < inputs_.size(); ++input) {
    if (!task.queries[input].empty()) continue;
    const InputQuery& query = *source_.split().inputs[input];
    if (!Call([&] { return CallerCouldRead(query.query); }))
      return std::string("only a view lets you read ") + query.name + ", so it is not shipped";
    shipped.push_back(input);
    guess += GuessShippedBytes(input);
  }
  const double worth = std::max(task.fetched_bytes, kTriflingBytes);
  // A guess only spares packing what is hopeless.
  if (guess > kWorstGuess * worth) return kFewerBytes;
  size_t bytes = 0;
  for (const size_t input : shipped) bytes += Packed(input).bytes;
  if (bytes > MostShippedBytes()) return "the other inputs are too large to ship";
  return static_cast<double>(bytes) + answer_bytes > worth ? kFewerBytes : "";
}

std::vector<std::vector<const Part*>> Placement::Rest() const {
  std::vector<std::vector<const Part*>> rest(2);
  for (const Part& part : inputs_[facts_].parts) {
    if (!part.IsPushable()) rest[part.why_fetched.empty() ? 0 : 1].push_back(&part);
  }
  std::erase(rest, std::vector<const Part*>());
  return rest;
}

std::vector<Answer> Placement::Run(const std::string& function, const std::string& outputs,
                                   const std::string& arguments,
                                   FunctionRef<void()> meanwhile) const {
  std::vector<Question> questions;
  size_t bytes = 0;
  for (const ShardTask& task : tasks_) {
    Question question{task.parts.front(), "", {0}};
    std::vector<std::string> items;
    std::vector<std::string> shipments;
    for (size_t input = 0; input < inputs_.size(); ++input) {
      const std::string& query = task.queries[input];
      items.push_back(query.empty() ? join_->ItemOf(input, shipments.size())
                                    : join_->ItemOf(input, query));
      if (!query.empty()) continue;
      question.texts.push_back(ShipmentOf(input).text);
      shipments.push_back("$" + std::to_string(question.texts.size()));
      bytes += ShipmentOf(input).bytes;
    }
    question.texts.front() = TextDatum("SELECT " + outputs + join_->Body(items));
    question.sql = Sql("SELECT ufl_qa.{function}($1, {arguments}ARRAY[{shipments}]::text[])",
                       {{"function", function},
                        {"arguments", arguments.empty() ? "" : arguments + ", "},
                        {"shipments", Joined(shipments, ", ")}});
    questions.push_back(std::move(question));
  }
  // postgres_fdw and libpq each keep a copy for every shard.
  const MemoryCharge copies(2 * bytes);
  return Ask(inputs_[facts_].plan, questions, meanwhile);
}

}  // namespace ufl::pg

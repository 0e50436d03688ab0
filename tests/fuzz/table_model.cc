// What is stored of a learned table: its model, its tuned weights, and the options in its marker.

#include "../unit/estimate/tables.h"
#include "core/estimate/workloads.h"
#include "pg/catalog/options.h"
#include "target.h"

namespace ufl::estimate {
namespace {

void Ask(const Model& model, const Predicate& rows) {
  const double share = model.Share(rows);
  Expect(share >= 0 && share <= 1);
  for (size_t member = 0; member < kMembers; ++member)
    (void)model.Share(rows, static_cast<MemberId>(member));
  (void)model.Interval(rows);
  (void)model.Resolves(rows);
}

void ReadModel(std::string_view input) {
  const std::vector<uint8_t> bytes(input.begin(), input.end());
  const Model model(bytes);
  Predicate all = Predicate::EveryRow();
  Predicate any;
  for (size_t c = 0; c < std::min<size_t>(model.columns().size(), 6); ++c) {
    const Predicate one(c, ValueSet::Between(1, c % 2 == 0 ? 2 : Locate(model, c, 7).end));
    Ask(model, all = all.And(one));
    Ask(model, any = any.Or(one));
  }
  for (size_t c = 0; c < model.table_columns(); ++c) {
    for (size_t specimen = 0; specimen < model.specimens().Known(c); ++specimen) {
      if (const auto value = model.specimens().Value(c, specimen)) (void)std::string(value->bytes);
    }
  }
}

std::vector<std::string> Models() {
  const TestTable numbers(2000, [](std::mt19937& random) {
    const int shared = static_cast<int>(random() % 12);
    return Row{shared, shared / 2, static_cast<int>(random() % 900), shared > 8 ? kNull : 1};
  });
  TestTable baskets(500, [](std::mt19937& random) {
    const int first = static_cast<int>(random() % 2);
    return Row{first, first & static_cast<int>(random() % 2), static_cast<int>(random() % 2)};
  });
  baskets.PackIntoArray();
  std::vector<std::string> seeds;
  // A column without an order has only specimens, here of several widths.
  TrainingRows documents = numbers.training();
  documents.columns.push_back(
      {{"", ""}, Vector<uint32_t>(documents.rows, 1), true, {"a", "bcd", std::nullopt, "ef"}});
  for (const TrainingRows& rows : {numbers.training(), baskets.training(), documents}) {
    const LearnedModel learned =
        Learn(rows, {.budget = rows.columns.back().opaque ? 12'000U : 4000U});
    seeds.emplace_back(learned.bytes.begin(), learned.bytes.end());
  }
  return seeds;
}

void ReadWeights(std::string_view input) {
  const Workloads workloads = ReadWorkloads(std::vector<uint8_t>(input.begin(), input.end()));
  for (const auto& [name, workload] : workloads) (void)workload.Over({});
  Expect(ReadWorkloads(WriteWorkloads(workloads)).size() == workloads.size());
}

std::vector<std::string> WeightSeeds() {
  const std::vector<uint8_t> bytes = WriteWorkloads({{"day", {}}, {"night", {{.squared = true}}}});
  const std::string seed(bytes.begin(), bytes.end());
  // The same four bytes on, which the verifier accepts unless a lone double is then out of line.
  std::string shifted = seed.substr(0, 8) + std::string(4, '\0') + seed.substr(8);
  shifted[0] += 4;
  return {seed, shifted};
}

void ReadOptions(std::string_view input) {
  (void)pg::AllowsPlanner(std::string(input));
  const std::string text = pg::FormatOptions(pg::ParseOptions(std::string(input)));
  Expect(pg::FormatOptions(pg::ParseOptions(text)) == text);
}

std::vector<std::string> OptionSeeds() {
  return {"budget=131072 sample_fraction=0.25 clusters=80 min_support=5 planner=0 join=a"};
}

const bool kAdded = AddFuzzTarget("table_model", {ReadModel, Models}) &&
                    AddFuzzTarget("workloads", {ReadWeights, WeightSeeds}) &&
                    AddFuzzTarget("options", {ReadOptions, OptionSeeds});

}  // namespace
}  // namespace ufl::estimate

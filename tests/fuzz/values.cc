// Models and matrices. Their text form and their binary form are both JSON; tables hold the bytes.
// And what passes between a coordinator and a shard: the options, and the sums.

#include <sstream>

#include "../unit/regress/drawn_rows.h"
#include "core/regress/conditioning.h"
#include "core/regress/fit.h"
#include "core/regress/groups.h"
#include "core/regress/inference.h"
#include "core/regress/matrix_algebra.h"
#include "core/regress/predict/predictor.h"
#include "core/regress/select/subsets.h"
#include "core/regress/value_format.h"
#include "pg/query/cofactors/packed_options.h"
#include "target.h"

namespace ufl {
namespace {

constexpr auto kAsItIs = [](const std::string& name) { return name; };

const std::array<FitOptions, 5> kFits = {{{},
                                          {.solver = Solver::kQuasiNewton},
                                          {.selection = Selection::kBoth},
                                          {.l1_ratio = 0.5, .lambda = 1},
                                          {.l1_ratio = 1}}};

std::vector<CofactorMatrix> Matrices() {
  TestJoin join =
      OneTable({{1, 4, 2, 8, 5, 7}, {1, 2, 1, 2, 3, 3}, {3, 1, 4, 1, 5, 9}}, {false, true});
  CofactorSpec spec = join.Spec();
  spec.shape.features.push_back({1, 2});
  spec.folds = 2;
  spec.fold_by = {{0, 0}};
  const std::array<RowSource*, 1> sources = {join.tables.data()};
  Attempt folded = SumCofactors(BuildJoinTree(join.inputs).value(), sources, spec, {}, kNameByCode,
                                kOrderAsText);
  return {DrawMatrix(1, 30, 4, true), folded.groups.Take(0).cofactors};
}

std::vector<Model> Models() {
  std::vector<Model> models;
  for (const CofactorMatrix& matrix : Matrices()) {
    for (const FitOptions& options : std::span(kFits).first(4)) {
      Design design = AllFeatures(matrix);
      models.push_back(Fit(matrix, options, design));
    }
  }
  return models;
}

void Use(const Model& model) {
  (void)Summarize(model);
  (void)TestCoefficients(model);
  const Predictor predictor(model);
  std::vector<Input> row;
  for (const Column& column : model.columns)
    row.push_back({{1.5}, std::max<size_t>(column.levels.size(), 1) - 1});
  if (!std::isnan(predictor.Predict(row)) && !model.IsPenalized()) (void)predictor.Leverage(row);
}

void Use(const CofactorMatrix& matrix) {
  for (const Sign sign : {Sign::kPlus, Sign::kMinus})
    AllowingErrors([&] { (void)Combine(matrix, sign, matrix, kOrderAsText, 2000); });
  if (matrix.columns.empty()) return;
  const Design all =
      ChooseDesign(matrix, {.label = matrix.columns[0].name}, matrix.rows.dropped == 0);
  AllowingErrors([&] { (void)BestSubsets(matrix, all, {}, Criterion::kAic, 2); });
  for (const FitOptions& options : kFits) {
    Design design = all;
    AllowingErrors([&] { Use(Fit(matrix, options, design)); });
  }
}

void Use(Attempt attempt) {
  const std::array<Column, 1> key = {{{.kind = ColumnKind::kCategorical}}};
  attempt.groups.ForEach([](const Group& group) {
    if (group.key.size() != 1) throw Error(ErrorKind::kDamagedValue, "another key");
  });
  attempt.groups.Merge(key, kOrderAsText, 2000);
  attempt.groups.ForEach([](const Group& group) {
    (void)KeepsEnoughDigits(group.cofactors);
    CheckMagnitudes(group.cofactors);
  });
}

std::vector<Attempt> Attempts() {
  std::vector<Attempt> attempts;
  for (const CofactorMatrix& matrix : Matrices()) {
    Groups& groups = attempts.emplace_back().groups;
    for (const auto& key : std::vector<std::optional<std::string>>{"a", {}, "a"})
      groups.Add({{key}, matrix});
  }
  return attempts;
}

// One text on each line.
void ReadPackedOptions(std::string_view input) {
  std::vector<std::string> texts;
  std::istringstream lines((std::string(input)));
  for (std::string line; std::getline(lines, line);) texts.push_back(line);
  const pg::CofactorOptions options = pg::UnpackOptions(texts);
  texts = pg::PackOptions(options);
  Expect(pg::PackOptions(pg::UnpackOptions(texts)) == texts);
  const std::vector<std::string> names = {"a", "b", "c d", "y"};
  (void)ChooseFeatures(names, options.features);
}

std::vector<std::string> PackedOptions() {
  const pg::CofactorOptions options{.features = {.label = "y",
                                                 .features = std::vector<std::string>{"a", "B"},
                                                 .interactions = {"a:b"}},
                                    .categorical = {"b"},
                                    .group_by = {"c d"},
                                    .folds = 2,
                                    .fold_by = "a"};
  std::string lines;
  for (const std::string& text : pg::PackOptions(options)) lines += text + '\n';
  return {lines};
}

template <class Value>
void ReadText(std::string_view text) {
  const Value value = Format<Value>::FromJson(text, kAsItIs);
  Expect(Format<Value>::FromJson(Format<Value>::ToJson(value, kAsItIs), kAsItIs) == value);
  Expect(Format<Value>::FromBytes(Format<Value>::ToBytes(value)) == value);
  Use(value);
}

template <class Value>
void ReadBytes(std::string_view given) {
  std::string bytes(given);
  if (bytes.size() >= kStoredHeaderBytes) Format<Value>::Seal(bytes);
  Use(Format<Value>::FromBytes(bytes));
}

template <class Value, std::vector<Value> (*make)(), bool as_text>
std::vector<std::string> Seeds() {
  std::vector<std::string> seeds;
  for (const Value& value : make()) {
    if constexpr (as_text) {
      seeds.push_back(Format<Value>::ToJson(value, kAsItIs));
    } else {
      seeds.push_back(Format<Value>::ToBytes(value));
    }
  }
  return seeds;
}

const bool kAdded =
    AddFuzzTarget("model_json", {ReadText<Model>, Seeds<Model, Models, true>}) &&
    AddFuzzTarget("model_bytes", {ReadBytes<Model>, Seeds<Model, Models, false>}) &&
    AddFuzzTarget("matrix_json",
                  {ReadText<CofactorMatrix>, Seeds<CofactorMatrix, Matrices, true>}) &&
    AddFuzzTarget("matrix_bytes",
                  {ReadBytes<CofactorMatrix>, Seeds<CofactorMatrix, Matrices, false>}) &&
    AddFuzzTarget("shard_sums", {ReadBytes<Attempt>, Seeds<Attempt, Attempts, false>}) &&
    AddFuzzTarget("shard_options", {ReadPackedOptions, PackedOptions});

}  // namespace
}  // namespace ufl

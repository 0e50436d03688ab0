#include "pg/query/shards/sums.h"

#include <algorithm>

#include "core/regress/matrix_algebra.h"
#include "core/regress/validation.h"
#include "core/regress/value_format.h"
#include "pg/backend/values.h"
#include "pg/query/cofactors/packed_options.h"
#include "pg/query/cofactors/parallel.h"
#include "pg/query/cofactors/sql/sql_text.h"

namespace ufl::pg {
namespace {

bool HasShape(const CofactorMatrix& matrix, const CofactorSpec& spec) {
  const auto alike = [](const Column& a, const Column& b) {
    return a.name == b.name && a.kind == b.kind && a.unit == b.unit;
  };
  return FindDamage(matrix).empty() && matrix.features == spec.shape.features &&
         matrix.folds.size() == (spec.folds > 1 ? spec.folds : 0) &&
         std::ranges::equal(matrix.columns, spec.shape.columns, alike);
}

// The shard knew the levels only as text under "C". Adding no rows puts them in our order.
void Reorder(CofactorMatrix& matrix, const CofactorSpec& spec) {
  for (size_t c = 0; c < matrix.columns.size(); ++c) {
    matrix.columns[c].type = spec.shape.columns[c].type;
    matrix.columns[c].collation = spec.shape.columns[c].collation;
  }
  CofactorMatrix nothing = spec.shape;
  nothing.fold_by = matrix.fold_by;
  nothing.folds.resize(matrix.folds.size());
  matrix = Combine(matrix, Sign::kPlus, nothing, kLevelOrder, spec.max_terms);
}

}  // namespace

double MatrixBytes(size_t features, size_t folds) {
  const auto cells = static_cast<double>((features + 1) * (features + 2) * folds) / 2;
  return (cells * sizeof(DoubleDouble) + 100 * static_cast<double>(features)) * 4 / 3;
}

std::unique_ptr<ShardSums> ShardSums::For(CofactorJob& job) {
  std::unique_ptr<Placement> placement =
      Placement::For(job.source, MatrixBytes(job.spec.shape.features.size(), job.spec.folds));
  if (placement == nullptr || placement->tasks().empty()) return nullptr;
  return std::make_unique<ShardSums>(job, std::move(placement));
}

ShardSums::ShardSums(CofactorJob& job, std::unique_ptr<Placement> placement)
    : job_(job), placement_(std::move(placement)) {
  const size_t facts = placement_->facts();
  for (const auto& parts : placement_->Rest())
    rest_.emplace_back(job, facts, placement_->PartsOf(facts).PlanOf(parts));
}

double ShardSums::rows() const { return placement_->RowsOf(placement_->facts()); }

// Those of the source, by the same names, so that the options read the same there.
std::string ShardSums::Outputs() const {
  const std::vector<size_t>& wanted = job_.request.split.outputs;
  std::vector<std::string> outputs;
  for (const SourceColumn& column : ColumnsOf(job_.statement.query)) {
    const size_t at = std::ranges::find(wanted, outputs.size()) - wanted.begin();
    const std::string value =
        at < wanted.size() ? placement_->join().ValueSql(job_.source.split().places[at]) : "NULL";
    outputs.push_back(value + " AS " + Call([&] { return quote_identifier(column.name.c_str()); }));
  }
  return Joined(outputs, ", ");
}

Attempt ShardSums::Read(const Answer& answer, const Shard& shard) const {
  const ScratchContext scratch;
  Attempt share;
  try {
    Array<char> bytes;
    for (const std::string& piece : answer) FromBase64(piece, bytes);
    share = Format<Attempt>::FromBytes({bytes.data(), bytes.size()});
  } catch (const Error& error) {
    if (error.kind != ErrorKind::kDamagedValue) throw;
    RefuseAnswer(shard);
  }
  if (job_.spec.group_by.empty() && share.groups.size() != 1) RefuseAnswer(shard);
  Attempt ours{.shift_strays = share.shift_strays};
  for (size_t g = 0; g < share.groups.size(); ++g) {
    Group group = share.groups.Take(g);
    if (group.key.size() != job_.spec.group_by.size() || !HasShape(group.cofactors, job_.spec))
      RefuseAnswer(shard);
    Reorder(group.cofactors, job_.spec);
    ours.groups.Add(std::move(group));
  }
  return ours;
}

Attempt ShardSums::Sum(Care care) {
  std::vector<std::string> options = PackOptions(job_.options);
  std::ranges::transform(options, options.begin(), Literal);
  const std::string arguments = Sql("ARRAY[{options}], {precise}, {reduced}, {max_terms}",
                                    {{"options", Joined(options, ", ")},
                                     {"precise", care.precise ? "true" : "false"},
                                     {"reduced", care.reduced ? "true" : "false"},
                                     {"max_terms", job_.spec.max_terms}});
  Attempt all;
  const std::vector<Answer> answers = placement_->Run("shard_sums", Outputs(), arguments, [&] {
    for (CofactorJob& part : rest_) AddShare(SumWithWorkers(part, care), all);
  });
  // In the order of the tasks, and not of their arrival, so that the last digits stay the same.
  for (size_t t = 0; t < answers.size(); ++t)
    AddShare(Read(answers[t], placement_->tasks()[t].shard()), all);
  return all;
}

void ShardSums::Close() {
  for (CofactorJob& part : rest_) part.source.Close();
}

}  // namespace ufl::pg

#include <xxhash.h>

#include <algorithm>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "core/estimate/cell_verdicts.h"
#include "core/estimate/cells.h"
#include "pg/query/clause_trials.h"

#include "pg/backend/boundary.h"
#include "pg/backend/shortage.h"
#include "pg/query/safe_expression.h"

extern "C" {
#include <pgtime.h>
#include <utils/bytea.h>
#include <utils/datum.h>
#include <utils/float.h>
}

namespace ufl::pg {
namespace {

constexpr size_t kMostRemembered = 256;
constexpr size_t kValuesToCount = 2048;

// Those that a safe expression can heed. Casts to text do, though they count as immutable.
std::string Settings() {
  return std::string{' ', static_cast<char>(extra_float_digits), static_cast<char>(bytea_output)} +
         pg_get_timezone_name(session_timezone);
}

// The answer of `body`, which gets an evaluator of the expression. One plan asks the same for each
// of its paths, and an application asks it again and again. `variant` stands for whatever else the
// answer depends on.
template <class Answer, class Body>
std::optional<Answer> Remembered(Expr* safe, std::span<const ColumnType> types,
                                 const estimate::Model& model, uint64_t variant, const Body& body) {
  static std::unordered_map<uint64_t, std::optional<Answer>> answers;
  const ScratchContext scratch;
  const std::string text = TextOf(safe) + std::to_string(model.serial()) + Settings();
  const uint64_t key = XXH3_64bits_withSeed(text.data(), text.size(), variant);
  if (const auto found = answers.find(key); found != answers.end()) return found->second;

  std::optional<Answer> answer;
  bool lacked_memory = false;
  const bool succeeded = Quietly([&] {
    try {
      Evaluator evaluator(safe, types);
      answer = body(evaluator);
    } catch (...) {
      lacked_memory = IsShortage();
      throw;
    }
  });
  if (lacked_memory) return std::nullopt;  // The next try may have room.
  if (answers.size() >= kMostRemembered) answers.clear();
  return answers[key] = succeeded ? std::move(answer) : std::nullopt;
}

// Nothing if one of its values is missing, or if there is no time left.
std::optional<NullableDatum> OnSpecimen(Evaluator& evaluator, const estimate::Specimens& specimens,
                                        std::span<const size_t> columns, size_t specimen) {
  if (evaluator.is_spent()) return std::nullopt;
  for (const size_t column : columns) {
    const std::optional<estimate::SpecimenValue> value = specimens.Value(column, specimen);
    if (!value) return std::nullopt;
    evaluator.Set(column, value->bytes, value->cell == 0);
  }
  return evaluator.Evaluate();
}

}  // namespace

std::optional<Verdicts> ClauseTrials::OnCells(Expr* clause, size_t column) const {
  return Remembered<Verdicts>(clause, types_, model_, 0, [&](Evaluator& evaluator) {
    const auto judge = [&](const estimate::SpecimenValue& value) {
      if (evaluator.is_spent()) throw Error(ErrorKind::kLimitExceeded, "the clause is too slow");
      evaluator.Set(column, value.bytes, value.cell == 0);
      const NullableDatum verdict = evaluator.Evaluate();
      return verdict.isnull ? std::nullopt : std::optional(DatumGetBool(verdict.value));
    };
    const auto cells = estimate::JudgeCells(model_, column, judge);
    return cells ? std::optional(Verdicts{cells->when_true, cells->when_false}) : std::nullopt;
  });
}

size_t ClauseTrials::Known(Expr* clause) const {
  size_t known = model_.sample().rows();
  for (const size_t column : ColumnsIn(clause)) {
    known = std::min(known, model_.specimens().Known(column));
  }
  return known;
}

std::optional<estimate::Tally> ClauseTrials::OnSpecimens(Expr* clause,
                                                         const estimate::Predicate& rows,
                                                         size_t allowance) const {
  const estimate::RowBits among = model_.sample().Rows(rows, estimate::Sample::Cells::kTouched);
  const uint64_t variant =
      XXH3_64bits_withSeed(among.data(), std::span(among).size_bytes(), allowance);
  return Remembered<estimate::Tally>(clause, types_, model_, variant, [&](Evaluator& evaluator) {
    const std::vector<size_t> columns = ColumnsIn(clause);
    const auto passes = [&](size_t specimen) -> std::optional<bool> {
      const auto verdict = OnSpecimen(evaluator, model_.specimens(), columns, specimen);
      if (!verdict) return std::nullopt;
      return !verdict->isnull && DatumGetBool(verdict->value);
    };
    estimate::Tally tally = model_.specimens().Try(among, Known(clause), allowance, passes);
    if (evaluator.is_spent()) tally.seen = 0;
    return tally;
  });
}

std::optional<double> ClauseTrials::CountValues(Expr* operand, size_t allowance) const {
  const size_t rows = std::min({Known(operand), allowance, kValuesToCount});
  return Remembered<double>(operand, types_, model_, rows, [&](Evaluator& evaluator) {
    int16 length = 0;
    bool by_value = false;
    Call([&] { get_typlenbyval(exprType(As<Node>(operand)), &length, &by_value); });
    const std::vector<size_t> columns = ColumnsIn(operand);
    std::unordered_map<uint32_t, uint32_t> rows_of_hash;
    for (size_t specimen = 0; specimen < rows; ++specimen) {
      const auto value = OnSpecimen(evaluator, model_.specimens(), columns, specimen);
      if (!value || value->isnull) continue;
      ++rows_of_hash[Call([&] { return datum_image_hash(value->value, by_value, length); })];
    }
    std::vector<uint32_t> counts;
    counts.reserve(rows_of_hash.size());
    for (const auto& [hash, count] : rows_of_hash) counts.push_back(count);
    return estimate::DistinctValues(counts, static_cast<double>(rows) / model_.table_rows());
  });
}

}  // namespace ufl::pg

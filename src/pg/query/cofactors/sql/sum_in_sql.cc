#include "pg/query/cofactors/sql/sum_in_sql.h"

#include <algorithm>
#include <cstring>
#include <map>
#include <set>

#include "core/join/row_counts.h"
#include "core/regress/conditioning.h"
#include "core/regress/matrix_algebra.h"
#include "pg/backend/values.h"
#include "pg/query/cofactors/sql/cofactor_query.h"
#include "pg/query/scan/decimal.h"

extern "C" {
#include <utils/array.h>
#include <utils/datum.h>
#include <utils/guc.h>
}

namespace ufl::pg {
namespace {

using Texts = std::vector<std::optional<std::string>>;

Datum Exactly(PGFunction operation, Datum a, Datum b) {
  return Call([&] { return DirectFunctionCall2(operation, a, b); });
}

// a - b * c
Datum Less(Datum a, Datum b, Datum c) {
  return Exactly(numeric_sub, a, Exactly(numeric_mul, b, c));
}

DoubleDouble Rounded(Datum number) { return Decimal(BytesOf(number)).Value(); }

int64_t CountOf(Datum number) {
  const DoubleDouble count = Rounded(number);
  if (count.hi >= 0x1p63) return CheckedCount(kCountless);
  return Call([&] { return DatumGetInt64(DirectFunctionCall1(numeric_int8, number)); });
}

struct SumRow {
  [[nodiscard]] bool Has(SumColumn column) const {
    return !slot->tts_isnull[static_cast<int>(column)];
  }
  Datum operator[](SumColumn column) const { return slot->tts_values[static_cast<int>(column)]; }

  [[nodiscard]] Texts TextsOf(SumColumn column) const {
    if (!Has(column)) return {};
    Datum* elements = nullptr;
    bool* nulls = nullptr;
    int count = 0;
    Call([&] {
      deconstruct_array(DatumGetArrayTypeP((*this)[column]), TEXTOID, -1, false, TYPALIGN_INT,
                        &elements, &nulls, &count);
    });
    Texts texts(count);
    for (int i = 0; i < count; ++i) {
      if (!nulls[i]) texts[i] = BytesOf(elements[i]);
    }
    return texts;
  }

  const TupleTableSlot* slot;
};

// From the session's way of writing a level to the engine's.
std::string Respelled(const Column& column, const std::string& level) {
  const Oid type = TypeOfLevels(column);
  return LevelTextOf(type, LevelValue(type, level));
}

// The query's sums are exact, and so is moving them to the shifts. Only then are they rounded.
class GroupReader {
 public:
  explicit GroupReader(const CofactorRequest& request, Texts key = {})
      : request_(request), group_{std::move(key), request.shape} {
    for (size_t c = 0; c < group_.key.size(); ++c) {
      if (auto& value = group_.key[c]) value = Respelled(request.group_columns[c], *value);
    }
  }

  void Read(const SumRow& row) {
    const int64_t id = DatumGetInt64(row[SumColumn::kRowId]);
    if (id < 0) return ReadTally(id, row[SumColumn::kValue]);
    if (DatumGetInt32(row[SumColumn::kDegree]) < 2) return ReadLinear(id, row);
    const ScratchContext scratch;
    const Linear& a = linear_.at(id);
    const Linear& b = linear_.at(DatumGetInt64(row[SumColumn::kColumnId]));
    group_.cofactors.sums(a.place, b.place) =
        Rounded(Less(Less(row[SumColumn::kValue], a.shift, b.sum), b.shift, a.shifted_sum));
  }

  Group Finish() {
    CofactorMatrix& matrix = group_.cofactors;
    matrix.rows.dropped = rows_joined_ - matrix.rows.used;
    for (const size_t c : matrix.rows.dropped > 0 ? missing_ : std::set<size_t>()) {
      matrix.rows.dropped_through.push_back(c < matrix.columns.size() ? matrix.columns[c].name
                                                                      : matrix.weights);
    }
    for (size_t t = 0; t < matrix.terms.size(); ++t)
      matrix.terms[t].noise = kDoubleDoubleNoise * matrix.sums(t + 1, t + 1).hi;
    CheckMagnitudes(matrix);
    // Taking no rows away puts the terms in order, and leaves out those that no row gives a value.
    matrix = Combine(matrix, Sign::kMinus, WithoutRows(), kLevelOrder, SIZE_MAX);
    return std::move(group_);
  }

 private:
  struct Linear {
    size_t place;  // In the matrix.
    Datum sum;
    Datum shift;
    Datum shifted_sum;
  };

  void ReadTally(int64_t id, Datum value) {
    RowTally& rows = group_.cofactors.rows;
    if (id == TallyId::kRowsJoined) rows_joined_ = CountOf(value);
    if (id == TallyId::kRowsUsed) rows.used = CountOf(value);
    if (id == TallyId::kLogWeights) rows.log_weights = Rounded(value).hi;
    if (id <= TallyId::kMissing) missing_.insert(TallyId::kMissing - id);
  }

  void ReadLinear(int64_t id, const SumRow& row) {
    CofactorMatrix& matrix = group_.cofactors;
    const Datum sum = Call([&] { return datumCopy(row[SumColumn::kValue], false, -1); });
    if (id == 0) {
      weight_ = sum;
      matrix.sums(0, 0) = Rounded(sum);
      return;
    }
    Term term{static_cast<size_t>(DatumGetInt32(row[SumColumn::kFeature]))};
    const Texts levels = row.TextsOf(SumColumn::kLevels);
    for (size_t factor = 0; factor < levels.size(); ++factor) {
      const std::optional<std::string>& level = levels[factor];
      if (!level) continue;
      Column& column = matrix.columns[matrix.features[term.feature][factor]];
      term.levels[factor] = column.levels.size();
      column.levels.push_back(Respelled(column, *level));
    }
    const Datum shift = ShiftFor(sum, levels.empty());
    term.shift = Rounded(shift);
    matrix.terms.push_back(term);
    const Linear& linear =
        linear_[id] = {matrix.terms.size(), sum, shift, Less(sum, shift, weight_)};
    matrix.sums.Grow(linear.place + 1);
    matrix.sums(linear.place, 0) = Rounded(linear.shifted_sum);
  }

  // The mean, with no more decimals than the sum has, so that sums of integers stay integers.
  [[nodiscard]] Datum ShiftFor(Datum sum, bool dense) const {
    if (!dense) return Exactly(numeric_sub, sum, sum);
    const Datum decimals = Call([&] { return DirectFunctionCall1(numeric_scale, sum); });
    return Exactly(numeric_round, Exactly(numeric_div, sum, weight_), decimals);
  }

  [[nodiscard]] CofactorMatrix WithoutRows() const {
    CofactorMatrix empty = request_.shape;
    for (size_t feature = 0; feature < empty.features.size(); ++feature) {
      if (!empty.IsSparse(feature)) empty.terms.push_back({feature});
    }
    empty.sums.Grow(empty.terms.size() + 1);
    return empty;
  }

  const CofactorRequest& request_;
  Group group_;
  int64_t rows_joined_ = 0;
  std::set<size_t> missing_;
  Datum weight_ = 0;
  std::map<int64_t, Linear> linear_;
};

Groups Run(const std::string& text, const CofactorRequest& request) {
  // The planner can only guess at the steps' sizes, and would compile each of their expressions.
  const int nesting = Call([] {
    const int level = NewGUCNestLevel();
    set_config_option("jit", "off", PGC_USERSET, PGC_S_SESSION, GUC_ACTION_SAVE, true, 0, false);
    return level;
  });
  const Statement statement = ParseGenerated(text);
  Groups groups;
  std::optional<GroupReader> reader;
  int64_t group_id = 0;
  Execute(Plan(statement.query, statement.text, 0), statement.text, nullptr,
          [&](TupleTableSlot* slot) {
            Call([&] { slot_getallattrs(slot); });
            const SumRow row{slot};
            if (!reader || DatumGetInt64(row[SumColumn::kGroupId]) != group_id) {
              if (reader) groups.Add(reader->Finish());
              reader.emplace(request, row.TextsOf(SumColumn::kGroupKey));
              group_id = DatumGetInt64(row[SumColumn::kGroupId]);
            }
            reader->Read(row);
          });
  if (!reader && request.group_columns.empty()) reader.emplace(request);
  if (reader) groups.Add(reader->Finish());
  Call([&] { AtEOXact_GUC(true, nesting); });
  return groups;
}

}  // namespace

Groups SumInSql(const Statement& statement, const CofactorRequest& request) {
  const CofactorQuery query = WriteCofactorQuery(statement, request);
  Groups groups;
  try {
    InSubtransaction([&] { groups = Run(query.text, request); });
  } catch (const ServerError& error) {
    const auto refusal = std::ranges::find_if(query.refusals, [&](const Error& own) {
      return std::strstr(error.what(), own.message.c_str()) != nullptr;
    });
    if (error.data->sqlerrcode != ERRCODE_INVALID_TEXT_REPRESENTATION ||
        refusal == query.refusals.end()) {
      throw;
    }
    throw Error(*refusal);
  }
  return groups;
}

}  // namespace ufl::pg

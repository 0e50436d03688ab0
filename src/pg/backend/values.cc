#include "pg/backend/values.h"

#include <algorithm>
#include <array>

#include "pg/backend/boundary.h"

extern "C" {
#include <access/htup_details.h>
#include <catalog/pg_proc.h>
#include <funcapi.h>
#include <utils/array.h>
#include <utils/syscache.h>
}

namespace ufl::pg {
namespace {

// Returns the count of input arguments.
int ReadArgumentNames(Oid function, char*** names) {
  HeapTuple row = SearchSysCache1(PROCOID, ObjectIdGetDatum(function));
  if (!HeapTupleIsValid(row)) elog(ERROR, "cache lookup failed for function %u", function);
  const auto attribute = [&](AttrNumber number) {
    bool is_null = false;
    const Datum value = SysCacheGetAttr(PROCOID, row, number, &is_null);
    return is_null ? PointerGetDatum(nullptr) : value;
  };
  const int count = get_func_input_arg_names(attribute(Anum_pg_proc_proargnames),
                                             attribute(Anum_pg_proc_proargmodes), names);
  ReleaseSysCache(row);
  return count;
}

HeapTuple FormRow(TupleDesc description, std::initializer_list<Cell> cells) {
  std::array<Datum, 32> values{};
  std::array<bool, 32> nulls{};
  if (cells.size() > values.size() || cells.size() != static_cast<size_t>(description->natts)) {
    elog(ERROR, "the declared result has %d columns, not %zu", description->natts, cells.size());
  }
  std::ranges::transform(cells, values.begin(), &Cell::value);
  std::ranges::transform(cells, nulls.begin(), &Cell::is_null);
  return heap_form_tuple(description, values.data(), nulls.data());
}

// So that a huge value keeps no cancel waiting.
void CopyInPieces(std::string_view bytes, char* to) {
  constexpr size_t kPiece = size_t{1} << 20;
  for (size_t at = 0; at < bytes.size(); at += kPiece) {
    if (at > 0) CHECK_FOR_INTERRUPTS();
    bytes.copy(to + at, kPiece, at);
  }
}

}  // namespace

std::string_view BytesOf(Datum value) {
  auto* stored = reinterpret_cast<varlena*>(DatumGetPointer(value));
  if (VARATT_IS_COMPRESSED(stored) || VARATT_IS_EXTERNAL(stored)) {
    stored = Call([&] { return pg_detoast_datum_packed(stored); });
  }
  return {VARDATA_ANY(stored), VARSIZE_ANY_EXHDR(stored)};
}

Datum TextDatum(std::string_view text) {
  if (!AllocSizeIsValid(text.size() + VARHDRSZ)) {
    throw Error(ErrorKind::kLimitExceeded, "the result is larger than the 1 GB that a value holds");
  }
  return Call([&] {
    void* value = palloc(text.size() + VARHDRSZ);
    SET_VARSIZE(value, text.size() + VARHDRSZ);
    CopyInPieces(text, VARDATA(value));
    return PointerGetDatum(value);
  });
}

Datum CStringDatum(std::string_view text) {
  return Call([&] {
    char* value = As<char>(palloc(text.size() + 1));
    CopyInPieces(text, value);
    value[text.size()] = '\0';
    return CStringGetDatum(value);
  });
}

Datum TextArrayDatum(std::span<const std::string> texts) {
  std::vector<Datum> elements(texts.size());
  std::ranges::transform(texts, elements.begin(), TextDatum);
  return Call([&] {
    return PointerGetDatum(construct_array(elements.data(), static_cast<int>(elements.size()),
                                           TEXTOID, -1, false, TYPALIGN_INT));
  });
}

Arguments::Arguments(FunctionCallInfo call) : call_(call) {
  count_ = Call([&] { return ReadArgumentNames(call->flinfo->fn_oid, &names_); });
}

bool Arguments::Has(std::string_view name) const {
  return std::any_of(names_, names_ + count_,
                     [&](const char* own) { return own != nullptr && name == own; });
}

std::optional<Datum> Arguments::Find(std::string_view name) const {
  for (int i = 0; i < count_; ++i) {
    if (names_[i] != nullptr && name == names_[i] && !call_->args[i].isnull) {
      return call_->args[i].value;
    }
  }
  return std::nullopt;
}

Datum Arguments::Get(std::string_view name) const {
  if (const auto value = Find(name)) return *value;
  throw Error(ErrorKind::kInvalidParameter, std::string(name) + " must not be NULL");
}

std::string Arguments::Text(std::string_view name) const { return std::string(BytesOf(Get(name))); }

std::optional<std::string> Arguments::OptionalText(std::string_view name) const {
  return Find(name) ? std::optional(Text(name)) : std::nullopt;
}

std::optional<std::vector<std::string>> Arguments::Texts(std::string_view name) const {
  const auto array = Find(name);
  if (!array) return std::nullopt;
  Datum* elements = nullptr;
  bool* nulls = nullptr;
  int count = 0;
  Call([&] {
    deconstruct_array(DatumGetArrayTypeP(*array), TEXTOID, -1, false, TYPALIGN_INT, &elements,
                      &nulls, &count);
  });
  std::vector<std::string> texts;
  for (int i = 0; i < count; ++i) {
    if (nulls[i]) throw Error(ErrorKind::kInvalidParameter, std::string(name) + " holds a NULL");
    texts.emplace_back(BytesOf(elements[i]));
  }
  return texts;
}

size_t Arguments::Choice(std::string_view name,
                         std::initializer_list<std::string_view> choices) const {
  const std::string given = Text(name);
  std::string listed;
  for (const auto& choice : choices) {
    if (pg_strcasecmp(given.c_str(), std::string(choice).c_str()) == 0) {
      return &choice - choices.begin();
    }
    listed.append(listed.empty() ? "'" : ", '").append(choice).append("'");
  }
  throw Error(ErrorKind::kInvalidParameter, "unknown " + std::string(name) + " " + Quoted(given),
              "", "Use one of " + listed + ".");
}

ResultRows::ResultRows(FunctionCallInfo call) : call_(call) {
  Call([&] { InitMaterializedSRF(call, MAT_SRF_USE_EXPECTED_DESC); });
}

void ResultRows::Add(std::initializer_list<Cell> cells) {
  auto* result = As<ReturnSetInfo>(call_->resultinfo);
  Call([&] {
    CHECK_FOR_INTERRUPTS();
    HeapTuple row = FormRow(result->setDesc, cells);
    tuplestore_puttuple(result->setResult, row);
    heap_freetuple(row);
  });
}

TupleDesc DescribeResult(FunctionCallInfo call) {
  return Call([&] {
    TupleDesc description = nullptr;
    if (get_call_result_type(call, nullptr, &description) != TYPEFUNC_COMPOSITE) {
      elog(ERROR, "the declared result is not a row");
    }
    return BlessTupleDesc(description);
  });
}

Datum RowDatum(TupleDesc description, std::initializer_list<Cell> cells) {
  return Call([&] { return HeapTupleGetDatum(FormRow(description, cells)); });
}

Datum RowDatum(FunctionCallInfo call, std::initializer_list<Cell> cells) {
  return RowDatum(DescribeResult(call), cells);
}

}  // namespace ufl::pg

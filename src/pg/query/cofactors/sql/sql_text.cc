#include "pg/query/cofactors/sql/sql_text.h"

#include <algorithm>

#include "pg/backend/boundary.h"

extern "C" {
#include <access/htup_details.h>
#include <catalog/pg_operator.h>
#include <utils/syscache.h>
}

namespace ufl::pg {
namespace {

// The length of the operator that follows a space at the start of `rest`; else 0.
size_t OperatorLength(std::string_view rest) {
  const size_t end = rest.find_first_not_of("+-*/<>=|", 1);
  return rest.front() == ' ' && end != std::string_view::npos && rest[end] == ' ' ? end - 1 : 0;
}

}  // namespace

std::string Sql(std::string_view pattern, std::initializer_list<SqlPart> parts) {
  std::string text;
  while (!pattern.empty()) {
    size_t taken = 1;
    if (pattern.front() == '{') {
      taken = pattern.find('}') + 1;
      const auto* part = std::ranges::find(parts, pattern.substr(1, taken - 2), &SqlPart::name);
      if (part == parts.end()) throw Error(ErrorKind::kInternal, "a part of a query is missing");
      text += part->text;
    } else if (const size_t length = OperatorLength(pattern); length > 0) {
      taken += length;
      text.append(" OPERATOR(pg_catalog.").append(pattern.substr(1, length)).append(")");
    } else {
      text += pattern.front() == '@' ? "pg_catalog." : pattern.substr(0, 1);
    }
    pattern.remove_prefix(taken);
  }
  return text;
}

std::string Joined(std::span<const std::string> texts, std::string_view separator) {
  std::string joined;
  for (const std::string& text : texts)
    joined.append(&text == texts.data() ? "" : separator).append(text);
  return joined;
}

std::string Literal(const std::string& text) {
  return Call([&] { return quote_literal_cstr(text.c_str()); });
}

std::string OperatorSql(Oid operator_id) {
  return Call([&] {
    HeapTuple tuple = SearchSysCache1(OPEROID, ObjectIdGetDatum(operator_id));
    if (!HeapTupleIsValid(tuple)) elog(ERROR, "cache lookup failed for operator %u", operator_id);
    const auto* row = reinterpret_cast<Form_pg_operator>(GETSTRUCT(tuple));
    const char* text =
        psprintf("OPERATOR(%s.%s)", quote_identifier(get_namespace_name(row->oprnamespace)),
                 NameStr(row->oprname));
    ReleaseSysCache(tuple);
    return text;
  });
}

}  // namespace ufl::pg

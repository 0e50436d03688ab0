#pragma once

// An object's name with its schema, quoted as SQL needs it. Nothing here takes a lock on it.

#include <string>

#include "pg/backend/boundary.h"

extern "C" {
#include <access/htup_details.h>
#include <catalog/pg_class.h>
#include <utils/syscache.h>
}

namespace ufl::pg {

// May longjmp.
template <class Row>
const char* QualifiedName(int cache, Oid object, Oid Row::*schema, NameData Row::*name) {
  HeapTuple tuple = SearchSysCache1(cache, ObjectIdGetDatum(object));
  if (!HeapTupleIsValid(tuple)) elog(ERROR, "cache lookup failed for object %u", object);
  const auto* row = reinterpret_cast<Row*>(GETSTRUCT(tuple));
  const char* qualified =
      quote_qualified_identifier(get_namespace_name(row->*schema), NameStr(row->*name));
  ReleaseSysCache(tuple);
  return qualified;
}

// Throws.
inline std::string QualifiedRelationName(Oid relation) {
  return Call([&] {
    return QualifiedName(RELOID, relation, &FormData_pg_class::relnamespace,
                         &FormData_pg_class::relname);
  });
}

}  // namespace ufl::pg

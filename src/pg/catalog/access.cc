#include "pg/catalog/access.h"

#include <exception>

#include "pg/backend/boundary.h"

extern "C" {
#include <access/relation.h>
#include <catalog/namespace.h>
#include <utils/guc.h>
}

namespace ufl::pg {

OpenRelation::OpenRelation(Oid relation, LOCKMODE lock)
    : relation_(Call([&] { return try_relation_open(relation, lock); })),
      lock_(lock),
      exceptions_(std::uncaught_exceptions()) {}

OpenRelation::~OpenRelation() {
  if (relation_ == nullptr || std::uncaught_exceptions() != exceptions_) return;
  relation_close(relation_, lock_ == AccessShareLock ? lock_ : NoLock);
}

void RunAs(Oid role, FunctionRef<void()> body) {
  Oid caller = InvalidOid;
  int restrictions = 0;
  GetUserIdAndSecContext(&caller, &restrictions);
  const int level = Call([&] {
    SetUserIdAndSecContext(role, restrictions | SECURITY_RESTRICTED_OPERATION);
    const int nesting = NewGUCNestLevel();
    set_config_option("search_path", "pg_catalog, pg_temp", PGC_USERSET, PGC_S_SESSION,
                      GUC_ACTION_SAVE, true, 0, false);
    return nesting;
  });
  body();
  Call([&] { AtEOXact_GUC(false, level); });
  SetUserIdAndSecContext(caller, restrictions);
}

Oid OwnSchema() {
  return Call([] { return get_namespace_oid("ufl_qa", true); });
}

}  // namespace ufl::pg

#include "pg/catalog/access.h"

#include <exception>

#include "pg/backend/boundary.h"
#include "pg/backend/search_path.h"
#include "pg/backend/versions.h"

extern "C" {
#include <access/relation.h>
#include <catalog/namespace.h>
#include <catalog/objectaddress.h>
#include <storage/lmgr.h>
#include <tcop/utility.h>
#include <utils/acl.h>
#include <utils/guc.h>
#include <utils/rls.h>
#include <utils/snapmgr.h>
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

bool Owns(Oid table) {
  return Call([&] { return get_rel_relkind(table) != '\0' && OwnsRelation(table, GetUserId()); });
}

char KindOf(Oid table) {
  return Call([&] {
    const char kind = get_rel_relkind(table);
    if (kind == '\0') {
      ereport(ERROR, (errcode(ERRCODE_UNDEFINED_TABLE),
                      errmsg("relation with OID %u does not exist", table)));
    }
    return kind;
  });
}

void RequireOwner(Oid table) {
  const char kind = KindOf(table);
  if (Owns(table)) return;
  Call([&] { aclcheck_error(ACLCHECK_NOT_OWNER, get_relkind_objtype(kind), get_rel_name(table)); });
}

void RequireWritable(const char* command) {
  Call([&] { PreventCommandIfReadOnly(command); });
}

bool MayReadAll(Oid table) {
  return Call([&] {
    return pg_class_aclcheck(table, GetUserId(), ACL_SELECT) == ACLCHECK_OK &&
           check_enable_rls(table, InvalidOid, true) != RLS_ENABLED;
  });
}

void LockToReadAll(Oid table) {
  const auto require = [&] {
    const char kind = KindOf(table);
    if (MayReadAll(table)) return;
    Call([&] { aclcheck_error(ACLCHECK_NO_PRIV, get_relkind_objtype(kind), get_rel_name(table)); });
  };
  require();
  Call([&] { LockRelationOid(table, AccessShareLock); });
  require();
}

void RunAs(Oid role, FunctionRef<void()> body) {
  Oid caller = InvalidOid;
  int restrictions = 0;
  GetUserIdAndSecContext(&caller, &restrictions);
  const int level = Call([&] {
    SetUserIdAndSecContext(role, restrictions | SECURITY_RESTRICTED_OPERATION);
    return UseBuiltInSearchPath();
  });
  body();
  Call([&] { AtEOXact_GUC(false, level); });
  SetUserIdAndSecContext(caller, restrictions);
}

void UnderLatestSnapshot(FunctionRef<void()> body) {
  Call([] { PushCopiedSnapshot(GetLatestSnapshot()); });
  body();
  Call([] { PopActiveSnapshot(); });
}

Oid OwnSchema() {
  return Call([] { return get_namespace_oid("ufl_qa", true); });
}

}  // namespace ufl::pg

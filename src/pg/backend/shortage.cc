#include "pg/backend/shortage.h"

#include <exception>
#include <new>

#include "pg/backend/boundary.h"

extern "C" {
#include <utils/resowner.h>
}

namespace ufl::pg {

void PrepareToThrow() { [[maybe_unused]] const volatile int used = std::uncaught_exceptions(); }

bool IsShortage() {
  try {
    throw;
  } catch (const std::bad_alloc&) {
    return true;
  } catch (const Error& error) {
    return error.kind == ErrorKind::kMemoryLimit;
  } catch (const ServerError& error) {
    return error.data->sqlerrcode == ERRCODE_OUT_OF_MEMORY;
  } catch (...) {
    return false;
  }
}

bool EnterIfMemoryAllows(FunctionRef<void()> body) {
  return Enter([&] {
    try {
      body();
      return true;
    } catch (const ServerError&) {
      throw;  // It needs a rollback.
    } catch (...) {
      if (!IsShortage()) throw;
      return false;
    }
  });
}

void ReleasingOnFailure(FunctionRef<void()> body) {
  ResourceOwner outer = CurrentResourceOwner;
  ResourceOwner own = Call([&] { return ResourceOwnerCreate(outer, "ufl_qa"); });
  const auto release = [&](bool succeeded) {
    CurrentResourceOwner = outer;
    Call([&] {
      ResourceOwnerRelease(own, RESOURCE_RELEASE_BEFORE_LOCKS, succeeded, false);
      ResourceOwnerRelease(own, RESOURCE_RELEASE_LOCKS, true, false);
      ResourceOwnerRelease(own, RESOURCE_RELEASE_AFTER_LOCKS, succeeded, false);
      ResourceOwnerDelete(own);
    });
  };
  CurrentResourceOwner = own;
  try {
    body();
  } catch (const ServerError&) {
    CurrentResourceOwner = outer;  // The rollback releases its children too.
    throw;
  } catch (...) {
    release(false);
    throw;
  }
  release(true);
}

}  // namespace ufl::pg

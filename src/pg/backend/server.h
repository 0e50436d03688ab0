#pragma once

// The server's headers. Include this after every standard and library header: it redefines
// printf, Min, gettext and more. A file that needs others adds them in its own extern "C" block.

// clang-format off
extern "C" {
#include <postgres.h>

// The library hides its symbols, and before version 16 the server doesn't mark those that it needs.
#undef PGDLLEXPORT
#define PGDLLEXPORT __attribute__((visibility("default")))

#include <fmgr.h>
#include <miscadmin.h>
#include <catalog/pg_type.h>
#include <nodes/makefuncs.h>
#include <nodes/nodeFuncs.h>
#include <nodes/parsenodes.h>
#include <nodes/pg_list.h>
#include <utils/builtins.h>
#include <utils/lsyscache.h>
#include <utils/memutils.h>
}
// clang-format on

#if PG_VERSION_NUM < 150000 || PG_VERSION_NUM >= 190000
#error "ufl_qa needs PostgreSQL 15 to 18"
#endif

namespace ufl::pg {

// The server's tree walkers are declared without their arguments, which C++ reads as none.
template <class Result, class Tree, class Context>
auto AsWalker(Result (*walker)(Tree*, Context*)) {
  return reinterpret_cast<Result (*)()>(reinterpret_cast<void (*)()>(walker));
}

// copyObject needs typeof, which standard C++ lacks.
template <class T>
T* Copy(const T* node) {
  return static_cast<T*>(copyObjectImpl(node));
}

// The server's nodes are C structs that begin with their parent.
template <class T>
T* As(void* node) {
  return static_cast<T*>(node);
}

}  // namespace ufl::pg

#include "pg/query/shards/foreign_sample.h"

#include <algorithm>

#include "pg/backend/boundary.h"
#include "pg/query/shards/blame.h"

extern "C" {
#include <foreign/fdwapi.h>
#include <foreign/foreign.h>
}

namespace ufl::pg {
namespace {

// The sampler holds its rows whole, however wide they are.
constexpr size_t kMostRows = 100'000;

struct Drawn {
  HeapTuple* rows;  // Null if the wrapper declines.
  int count;
  double table_rows;
};

// May longjmp.
Drawn Draw(Relation table, size_t wanted) {
  const FdwRoutine* wrapper = GetFdwRoutineForRelation(table, false);
  AcquireSampleRowsFunc acquire = nullptr;
  BlockNumber pages = 0;
  if (wrapper->AnalyzeForeignTable == nullptr ||
      !wrapper->AnalyzeForeignTable(table, &acquire, &pages)) {
    return {};
  }
  Drawn drawn{palloc_array(HeapTuple, wanted)};
  double dead_rows = 0;
  drawn.count =
      acquire(table, DEBUG2, drawn.rows, static_cast<int>(wanted), &drawn.table_rows, &dead_rows);
  return drawn;
}

}  // namespace

RowSample SampleForeignRows(Relation table, const SampleDesign& design) {
  const std::string server = Call([&] {
    return GetForeignServer(GetForeignServerIdByRelId(RelationGetRelid(table)))->servername;
  });
  Drawn drawn{};
  try {
    drawn = Call([&] { return Draw(table, std::min(design.rows, kMostRows)); });
  } catch (const ServerError& error) {
    BlameShard(error, server);
    throw;
  }
  if (drawn.rows == nullptr) {
    throw Error(ErrorKind::kNotSupported,
                "the wrapper of server " + Quoted(server) + " cannot sample its tables");
  }
  if (drawn.count == 0) return {};
  return TakeRows(table, {drawn.rows, static_cast<size_t>(drawn.count)},
                  std::max<double>(drawn.table_rows, drawn.count), design);
}

}  // namespace ufl::pg

// A sample of whole groups, drawn by the hash of their keys. Every row is read, but few are
// grouped, which is most of the work where groups are many. It judges a HAVING, as no sample of
// pages can.

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "pg/backend/boundary.h"
#include "pg/backend/lists.h"
#include "pg/query/split/flatten.h"
#include "pg/sql/count/rungs.h"

extern "C" {
#include <utils/fmgroids.h>
#include <utils/typcache.h>
}

namespace ufl::pg {
namespace {

// For an error of 100%. That is several times what is needed, as the number of groups is a guess.
constexpr double kGroupsWanted = 16;
constexpr double kLeastStride = 4;
// The planner takes hashing a key for as costly as grouping by it, which is several times slower.
// So this allows a second try.
constexpr double kMostCostRatio = 3;

// The functions up to Draw may longjmp.

Expr* Number(uint64_t value) {
  return As<Expr>(makeConst(INT8OID, -1, InvalidOid, sizeof value, UInt64GetDatum(value), false,
                            FLOAT8PASSBYVAL));
}

Expr* Apply(Oid function, Expr* first, Expr* second, Oid collation = InvalidOid) {
  return As<Expr>(makeFuncExpr(function, INT8OID, list_make2(first, second), InvalidOid, collation,
                               COERCE_EXPLICIT_CALL));
}

// Null if a key has no hash function: any number of groups could share the hash of the others.
Expr* HashOfKeys(const Shape& shape) {
  Expr* hash = nullptr;
  uint64_t seed = 0;
  for (Var* key : Each<Var>(shape.key_columns)) {
    const Oid function =
        lookup_type_cache(key->vartype, TYPECACHE_HASH_EXTENDED_PROC)->hash_extended_proc;
    if (!OidIsValid(function)) return nullptr;
    CoalesceExpr* own = makeNode(CoalesceExpr);
    own->coalescetype = INT8OID;
    own->args =
        list_make2(Apply(function, As<Expr>(key), Number(++seed), key->varcollid), Number(0));
    own->location = -1;
    hash = hash != nullptr ? Apply(F_INT8XOR, hash, As<Expr>(own)) : As<Expr>(own);
  }
  return hash;
}

// The hashes of one group in `stride`, a power of two. The planner moves the test down to the
// scans.
Query* EveryNthGroup(const Shape& shape, Expr* hash, uint64_t stride) {
  Query* query = Wrap(Copy(shape.groups));
  query->targetList = list_make1(makeTargetEntry(hash, 1, nullptr, false));
  query->jointree->quals = As<Node>(make_opclause(
      lookup_type_cache(INT8OID, TYPECACHE_EQ_OPR)->eq_opr, BOOLOID, false,
      Apply(F_INT8AND, Copy(hash), Number(stride - 1)), Number(0), InvalidOid, InvalidOid));
  return query;
}

count::Bounds Draw(const Task& task, PlannedStmt* plan, double stride) {
  Vector<int64_t> hashes;
  Execute(plan, task.statement().text, nullptr, [&](TupleTableSlot* row) {
    bool is_null = false;
    hashes.push_back(DatumGetInt64(Call([&] { return slot_getattr(row, 1, &is_null); })));
  });
  // Groups with one hash are drawn together.
  std::ranges::sort(hashes);
  double squares = 0;
  for (auto run = hashes.begin(); run != hashes.end();) {
    const auto end = std::upper_bound(run, hashes.end(), *run);
    squares += std::pow(static_cast<double>(end - std::exchange(run, end)), 2);
  }
  const auto drawn = static_cast<double>(hashes.size());
  return count::ScoreBounds(drawn * stride, (stride - 1) * (drawn > 0 ? squares / drawn : 1));
}

double ExpectedGroups(const Task& task, const Shape& shape) {
  Query* all = Call([&] { return Copy(shape.groups); });
  all->havingQual = nullptr;
  return Plan(all, task.statement().text, 0)->planTree->plan_rows;
}

bool Sample(Task& task, const Shape& shape) {
  Expr* hash = Call([&] { return HashOfKeys(shape); });
  const double wanted = kGroupsWanted / std::pow(task.WantedError(), 2);
  Cost spent = 0;
  for (double groups = ExpectedGroups(task, shape); hash && groups >= kLeastStride * wanted;) {
    const uint64_t stride =
        std::bit_floor(static_cast<uint64_t>(std::min(groups / wanted, 0x1p30)));
    const Query* query = Call([&] { return EveryNthGroup(shape, hash, stride); });
    PlannedStmt* plan = Plan(query, task.statement().text, CURSOR_OPT_PARALLEL_OK);
    spent += plan->planTree->total_cost;
    if (spent > kMostCostRatio * task.exact_cost()) break;
    const count::Bounds drawn = Draw(task, plan, static_cast<double>(stride));
    const count::Bounds kept = shape.window.Keep(drawn);
    if (task.Offer(kept, "group_sample") && kept.RelativeError() <= task.WantedError()) return true;
    groups = std::min(drawn.estimate, groups / 2);
  }
  return false;
}

}  // namespace

bool SampleGroups(Task& task) {
  if (task.WantedError() == 0 || task.shape().groups == nullptr) return false;
  return task.Attempt([&] { return Sample(task, task.shape()); });
}

}  // namespace ufl::pg

#include "pg/catalog/joins/summary.h"

#include <algorithm>
#include <cmath>

#include "pg/backend/boundary.h"

extern "C" {
#include <catalog/partition.h>
#include <catalog/pg_inherits.h>
}

namespace ufl::pg {
namespace {

// A small table grows by a page for a few rows, which the counters show better.
constexpr double kPagesUnheeded = 1;

// "orders(customer_id)"; nothing if the table or a column is gone.
std::optional<std::string> NameKey(Oid table, const flatbuffers::Vector<int16_t>& columns) {
  std::string text;
  for (const int16_t column : columns) {
    const char* name = Call([&] { return get_attname(table, column, true); });
    if (name == nullptr || Call([&] { return get_attnum(table, name); }) != column) {
      return std::nullopt;
    }
    text.append(text.empty() ? "(" : ", ").append(Call([&] { return quote_identifier(name); }));
  }
  return Call([&] { return DatumGetCString(DirectFunctionCall1(regclassout, table)); }) + text +
         ")";
}

}  // namespace

std::optional<JoinSummary> JoinSummary::Read(Oid table) {
  std::optional<StoredSection> section = ReadSection(table, Section::kJoins);
  if (!section) return std::nullopt;
  flatbuffers::Verifier verifier(section->bytes.data(), section->bytes.size());
  if (!stored::VerifyJoinSummaryBuffer(verifier)) return std::nullopt;
  return JoinSummary(std::move(*section));
}

double JoinSummary::Rows() const {
  double rows = 0;
  for (const stored::JoinPart* part : *(*this)->parts()) rows += part->rows();
  return rows;
}

const stored::JoinPart* JoinSummary::FindPart(Oid id) const {
  const auto& parts = *(*this)->parts();
  const auto found = std::partition_point(
      parts.begin(), parts.end(), [&](const stored::JoinPart* part) { return part->id() < id; });
  return found != parts.end() && (*found)->id() == id ? *found : nullptr;
}

double JoinSummary::ChangedRows(const stored::JoinPart& later) const {
  const stored::JoinPart* found = FindPart(later.id());
  if (found == nullptr) return std::max<double>(later.rows(), later.writes());
  const stored::JoinPart& then = *found;
  if (later.file() != then.file()) return std::max({then.rows(), later.rows(), 1.0F});
  // Below what was reported, a crash or a reset has set the counters to 0.
  const int64_t writes = later.writes() < then.reported_writes()
                             ? later.writes()
                             : std::max<int64_t>(later.writes() - then.writes(), 0);
  const double pages = std::abs(static_cast<double>(later.pages()) - then.pages());
  if (then.pages() == 0) return std::max<double>(writes, pages);
  return std::max<double>(writes, (pages - kPagesUnheeded) * then.rows() / then.pages());
}

double JoinSummary::ChangedRows(Oid part, const Description& learned) const {
  if (!learned.has_model() || learned->learned_at() < generation()) return 0;
  const stored::Baseline& state = *learned->baseline();
  return ChangedRows({part, state.file(), state.pages(), static_cast<float>(learned->table_rows()),
                      state.writes(), 0});
}

Oid RootOf(Oid table) {
  return Call([&] {
    List* ancestors = get_rel_relispartition(table) ? get_partition_ancestors(table) : NIL;
    return ancestors == NIL ? table : llast_oid(ancestors);
  });
}

std::vector<Oid> PartsOf(Oid root) {
  const auto kind_of = [](Oid table) { return Call([&] { return get_rel_relkind(table); }); };
  if (kind_of(root) != RELKIND_PARTITIONED_TABLE) return {root};
  std::vector<Oid> parts;
  List* tree = Call([&] { return find_all_inheritors(root, NoLock, nullptr); });
  for (int i = 0; i < list_length(tree); ++i) parts.push_back(list_nth_oid(tree, i));
  std::erase_if(parts, [&](Oid part) { return kind_of(part) == RELKIND_PARTITIONED_TABLE; });
  std::ranges::sort(parts);
  return parts;
}

size_t JoinBytes(Oid table) {
  const std::optional<JoinSummary> summary = JoinSummary::Read(RootOf(table));
  return summary ? summary->StoredBytes() / std::max((*summary)->parts()->size(), 1U) : 0;
}

size_t RoomForJoins(Oid table, size_t budget) {
  // One built for a larger budget stays while a partner is busy, and must not crowd the model out.
  const size_t bytes = std::min(JoinBytes(table), budget / 2);
  return std::max(bytes, std::min(bytes + bytes / 4, budget / kBudgetPerJoinByte));
}

std::vector<std::string> DescribeJoins(Oid table) {
  const Oid root = RootOf(table);
  const std::optional<JoinSummary> summary = JoinSummary::Read(root);
  std::vector<std::string> joins;
  if (!summary) return joins;
  for (const stored::JoinLink* link : *(*summary)->links()) {
    const std::optional<std::string> ours = NameKey(root, *link->columns());
    const std::optional<std::string> theirs = NameKey(link->partner(), *link->partner_columns());
    if (ours && theirs && (Owns(link->partner()) || MayReadAll(link->partner())) &&
        JoinSummary::Read(link->partner())) {
      joins.push_back(*ours + " = " + *theirs);
    }
  }
  std::ranges::sort(joins);
  return joins;
}

}  // namespace ufl::pg

#include "pg/catalog/learned_table.h"

#include <algorithm>
#include <utility>

#include "pg/backend/boundary.h"
#include "pg/backend/shortage.h"
#include "pg/catalog/freshness.h"
#include "pg/catalog/marker.h"
#include "pg/catalog/options.h"
#include "pg/catalog/tuning.h"

namespace ufl::pg {
namespace {

// Pages are read once they are this part of the table, and again once they have grown by this part.
constexpr double kFirstStep = 1.0 / 500;
constexpr double kNextStep = 1.0 / 16;

bool IsWanted(const Description& description, size_t column, const WantedColumns& wanted) {
  const auto& attributes = *description->attributes();
  return column < attributes.size() && (!wanted || wanted->contains(attributes[column]->number()));
}

}  // namespace

ColumnType PresentType(Relation table, const stored::Attribute& learned) {
  if (learned.number() < 1 || learned.number() > RelationGetNumberOfAttributes(table)) return {};
  const auto& attribute = *TupleDescAttr(RelationGetDescr(table), learned.number() - 1);
  if (attribute.attisdropped) return {};
  ColumnType type = ColumnType::Of(attribute);
  if (type.type != learned.type() || type.collation != learned.collation()) return {};
  type.ordered &= learned.ordered();
  return type;
}

std::shared_ptr<const LearnedTable> LearnedTable::Load(Relation table,
                                                       const WantedColumns& wanted) {
  const std::optional<std::string> options = ReadMarker(table);
  if (!options) return nullptr;
  std::optional<Description> description = Description::Read(RelationGetRelid(table));
  if (!description || !description->has_model()) return nullptr;
  if (!HoldsLearnedRows(table, *(*description)->baseline())) return nullptr;
  try {
    ModelBytes bytes(RelationGetRelid(table), *description);
    const auto is_wanted = [&](size_t column) { return IsWanted(*description, column, wanted); };
    if (!bytes.Read(is_wanted)) return nullptr;
    auto learned = std::make_shared<LearnedTable>(table, std::move(*description), std::move(bytes));
    learned->planner_ = AllowsPlanner(*options);
    return learned->Cover(wanted) ? learned : nullptr;
  } catch (const Error& error) {
    if (error.kind == ErrorKind::kMemoryLimit) throw;  // The next try may have room.
    return nullptr;  // A damaged model must not keep the table from being read.
  }
}

LearnedTable::LearnedTable(Relation table, Description description, ModelBytes model_bytes)
    : table_(RelationGetRelid(table)),
      rewritten_(WasRewritten(table, *description->baseline())),
      description_(std::move(description)),
      model_bytes_(std::move(model_bytes)),
      model_(model_bytes_.all()),
      columns_(model_.table_columns()),
      workloads_(ReadWorkloads(table_)) {}

bool LearnedTable::Cover(const WantedColumns& wanted) const {
  if (!covered_ || (wanted && std::ranges::includes(*covered_, *wanted))) return true;
  const ScratchContext scratch;
  const auto is_wanted = [&](size_t column) { return IsWanted(description_, column, wanted); };
  bool is_whole = false;
  ReleasingOnFailure([&] {
    is_whole = model_bytes_.Read(is_wanted);
    const OpenRelation table(table_, NoLock);
    for (size_t i = 0; is_whole && i < columns_.size(); ++i) {
      if (is_wanted(i)) columns_[i] = PresentType(table.get(), *description_->attributes()->Get(i));
    }
  });
  if (!is_whole) return false;
  if (wanted) {
    covered_->insert(wanted->begin(), wanted->end());
  } else {
    covered_.reset();
  }
  return true;
}

bool LearnedTable::ServesPlanner() const {
  return settings.enable == kEnableAll || (settings.enable == kEnableOn && planner_);
}

const estimate::Workload* LearnedTable::workload() const {
  const auto found = workloads_.find(std::string_view(settings.workload));
  return found != workloads_.end() ? &found->second : nullptr;
}

estimate::Stacked LearnedTable::Stack(const estimate::Predicate& rows) const {
  const estimate::Workload* tuned = workload();
  if (tuned == nullptr) return model_.Stack(rows, model_.weights());
  if (weighted_ != tuned) weights_ = tuned->Over(model_.weights());
  weighted_ = tuned;
  return model_.Stack(rows, weights_);
}

std::shared_ptr<const RecentRows> LearnedTable::Recent(BlockNumber pages,
                                                       const std::set<AttrNumber>& columns) const {
  const BlockNumber learned = description_->baseline()->pages();
  if (rewritten_ || pages <= learned * (1 + kFirstStep)) return nullptr;
  const bool has_grown = pages - learned > recent_pages_ * (1 + kNextStep);
  if (has_grown || !std::ranges::includes(recent_columns_, columns)) {
    std::set<AttrNumber> wanted = columns;
    wanted.insert(recent_columns_.begin(), recent_columns_.end());
    ReleasingOnFailure([&] { recent_ = RecentRows::Learn(table_, learned, pages, wanted); });
    recent_columns_ = std::move(wanted);
    recent_pages_ = pages - learned;
  }
  return recent_;
}

std::optional<double> LearnedTable::ShareOf(estimate::Fact fact) const {
  const std::span<const stored::FactShare> facts = StructsOf(description_->facts());
  for (const uint32_t hash : {fact.hash, fact.topic}) {
    const auto found = std::ranges::lower_bound(facts, hash, {}, &stored::FactShare::hash);
    if (found != facts.end() && found->hash() == hash) return found->share();
  }
  return std::nullopt;
}

size_t LearnedTable::Bytes() const {
  return description_.StoredBytes() + model_bytes_.SpareBytes() + model_.WorkingBytes() +
         (recent_ ? recent_->bytes() : 0);
}

}  // namespace ufl::pg

#include "pg/catalog/learned_table.h"

#include <algorithm>
#include <utility>

#include "pg/backend/boundary.h"
#include "pg/catalog/freshness.h"
#include "pg/catalog/marker.h"
#include "pg/catalog/options.h"
#include "pg/catalog/tuning.h"

namespace ufl::pg {
namespace {

// Pages are read once they are this part of the table, and again once they have grown by this part.
constexpr double kFirstStep = 1.0 / 500;
constexpr double kNextStep = 1.0 / 16;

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

std::shared_ptr<const LearnedTable> LearnedTable::Load(Relation table) {
  const std::optional<std::string> options = ReadMarker(table);
  if (!options) return nullptr;
  std::optional<Description> description = Description::Read(RelationGetRelid(table));
  if (!description || !description->has_model()) return nullptr;
  if (!HoldsLearnedRows(table, *(*description)->baseline())) return nullptr;
  std::optional<StoredSection> model = ReadSection(RelationGetRelid(table), Section::kModel);
  if (!model || model->generation != description->generation()) return nullptr;
  try {
    auto learned =
        std::make_shared<LearnedTable>(table, std::move(*description), std::move(model->bytes));
    learned->planner_ = AllowsPlanner(*options);
    return learned;
  } catch (const Error&) {
    return nullptr;  // A damaged model must not keep the table from being read.
  }
}

LearnedTable::LearnedTable(Relation table, Description description,
                           std::vector<uint8_t> model_bytes)
    : table_(RelationGetRelid(table)),
      rewritten_(WasRewritten(table, *description->baseline())),
      description_(std::move(description)),
      model_bytes_(std::move(model_bytes)),
      model_(model_bytes_),
      workloads_(ReadWorkloads(table_)) {
  for (const stored::Attribute* attribute : *description_->attributes()) {
    columns_.push_back(PresentType(table, *attribute));
  }
  columns_.resize(model_.table_columns());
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
  if (std::exchange(weighted_, tuned) != tuned) weights_ = tuned->Over(model_.weights());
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
    recent_ = RecentRows::Learn(table_, learned, pages, wanted);
    recent_columns_ = std::move(wanted);
    recent_pages_ = pages - learned;
  }
  return recent_;
}

std::optional<double> LearnedTable::ShareOf(estimate::Fact fact) const {
  const auto* kept = description_->facts();
  if (kept == nullptr) return std::nullopt;
  const std::span facts(reinterpret_cast<const stored::FactShare*>(kept->Data()), kept->size());
  for (const uint32_t hash : {fact.hash, fact.topic}) {
    const auto found = std::ranges::lower_bound(facts, hash, {}, &stored::FactShare::hash);
    if (found != facts.end() && found->hash() == hash) return found->share();
  }
  return std::nullopt;
}

size_t LearnedTable::Bytes() const {
  return description_.StoredBytes() + model_.WorkingBytes() + (recent_ ? recent_->bytes() : 0);
}

}  // namespace ufl::pg

#include "core/estimate/training.h"

#include "pg/query/specimen_values.h"

extern "C" {
#include <access/detoast.h>
}

namespace ufl::pg {
namespace {

// No value may take more than this part of the room, or more than these bytes.
constexpr size_t kLeastValues = 32;
constexpr size_t kWidestSpecimen = 32 << 10;

}  // namespace

SpecimenValues::SpecimenValues(const ColumnType& type, size_t bytes)
    : type_(type),
      most_bytes_(bytes),
      wanted_(bytes > 0 && (type.length == -1 || (type.length > 0 && !type.ordered))
                  ? estimate::kMostSpecimens
                  : 0) {}

void SpecimenValues::Add(uint32_t specimen, Datum value, bool is_null) {
  std::optional<std::string>& kept = values_.emplace_back(specimen, "").second;
  if (is_null) return;
  const size_t size = type_.length == -1 ? toast_raw_datum_size(value) : type_.length;
  if (size > std::min(kWidestSpecimen, most_bytes_ / kLeastValues)) return kept.reset();
  kept = ValueBytes(value, type_.length, type_.by_value);
  bytes_ += kept->size();
  while (bytes_ > most_bytes_) {
    wanted_ /= 2;
    std::erase_if(values_, [&](const auto& each) {
      if (!Wants(each.first) && each.second) bytes_ -= each.second->size();
      return !Wants(each.first);
    });
  }
}

Vector<std::optional<std::string_view>> SpecimenValues::InOrder() const {
  Vector<std::optional<std::string_view>> ordered(values_.size());
  for (const auto& [specimen, value] : values_) ordered.at(specimen) = value;
  return ordered;
}

}  // namespace ufl::pg

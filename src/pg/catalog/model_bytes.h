#pragma once

// A session's first query waits for the model, most of which is the bulk of columns that the query
// does not name. So the store has the rest first and then each column's bulk together, which is
// read when it is first needed. Everything here throws.

#include <cstdint>
#include <cstdlib>
#include <memory>
#include <span>
#include <vector>

#include "core/estimate/model.h"
#include "pg/catalog/description.h"

namespace ufl::pg {

struct ArrangedModel {
  std::vector<stored::Bulk> bulk;  // For its description.
  std::vector<uint8_t> bytes;
};
[[nodiscard]] ArrangedModel ArrangeForStore(std::span<const uint8_t> model);
// The most bytes that `bulk` takes.
[[nodiscard]] size_t RoomForBulk(size_t budget, size_t columns);

// A run of a model's bytes, and where it lies among the stored ones.
struct ModelPiece {
  static constexpr size_t kNoColumn = SIZE_MAX;

  size_t column;
  size_t begin;
  size_t size;
  size_t stored_at = 0;
};

class ModelBytes {
 public:
  ModelBytes(Oid table, const Description& description);

  // What has not been read holds anything.
  [[nodiscard]] std::span<const uint8_t> all() const { return {bytes_.get(), size_}; }
  // The memory that it takes beyond those.
  [[nodiscard]] size_t SpareBytes() const;

  // Reads what is missing, but for the bulk of the model's columns that are not wanted. False if
  // the model has been replaced meanwhile.
  [[nodiscard]] bool Read(FunctionRef<bool(size_t column)> is_wanted);

 private:
  void Place(size_t part, std::string_view bytes);

  Oid table_;
  int64_t generation_;
  size_t size_;
  std::vector<ModelPiece> pieces_;  // In the stored order.
  std::unique_ptr<uint8_t, decltype(&std::free)> bytes_;
  std::vector<bool> has_part_;
};

}  // namespace ufl::pg

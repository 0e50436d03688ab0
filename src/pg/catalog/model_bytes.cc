#include <sys/mman.h>

#include <algorithm>
#include <new>

#include "core/estimate/stored.h"
#include "pg/catalog/model_bytes.h"

namespace ufl::pg {
namespace {

constexpr size_t kLeastBulk = 2048;
constexpr size_t kHugePage = 2 << 20;

// Faults on small pages would take much of a first query's time, so a model that nearly fills
// huge pages gets those.
size_t RoomFor(size_t bytes) {
  const size_t whole_pages = (bytes / kHugePage + 1) * kHugePage;
  return bytes >= whole_pages / 3 * 2 ? whole_pages : bytes + 1;
}

uint8_t* AllocateRoom(size_t room) {
  const bool is_huge = room % kHugePage == 0;
  void* block = is_huge ? std::aligned_alloc(kHugePage, room) : std::malloc(room);
  if (block == nullptr) throw std::bad_alloc();
  if (is_huge) madvise(block, room, MADV_HUGEPAGE);
  return static_cast<uint8_t*>(block);
}

// `bulk` is in the model's order.
std::vector<ModelPiece> PiecesOf(std::span<const stored::Bulk> bulk, size_t model_bytes) {
  std::vector<ModelPiece> pieces;
  size_t end = 0;
  for (const stored::Bulk& each : bulk) {
    estimate::RequireIntact(each.begin() >= end &&
                            size_t{each.begin()} + each.size() <= model_bytes);
    pieces.push_back({ModelPiece::kNoColumn, end, each.begin() - end});
    pieces.push_back({each.column(), each.begin(), each.size()});
    end = each.begin() + each.size();
  }
  pieces.push_back({ModelPiece::kNoColumn, end, model_bytes - end});
  std::ranges::stable_sort(pieces, std::greater(), &ModelPiece::column);
  for (size_t i = 1; i < pieces.size(); ++i) {
    pieces[i].stored_at = pieces[i - 1].stored_at + pieces[i - 1].size;
  }
  return pieces;
}

}  // namespace

ArrangedModel ArrangeForStore(std::span<const uint8_t> model) {
  const estimate::Model view(model);
  ArrangedModel arranged;
  for (size_t column = 0; column < view.table_columns(); ++column) {
    for (const std::span<const uint8_t> bulk : view.BulkOf(column)) {
      if (bulk.size() < kLeastBulk) continue;
      arranged.bulk.emplace_back(column, bulk.data() - model.data(), bulk.size());
    }
  }
  std::ranges::sort(arranged.bulk, {}, &stored::Bulk::begin);
  for (const ModelPiece& piece : PiecesOf(arranged.bulk, model.size())) {
    const std::span<const uint8_t> bytes = model.subspan(piece.begin, piece.size);
    arranged.bytes.insert(arranged.bytes.end(), bytes.begin(), bytes.end());
  }
  return arranged;
}

size_t RoomForBulk(size_t budget, size_t columns) {
  return std::min(budget / kLeastBulk, columns * estimate::Model::kBulkPerColumn) *
         sizeof(stored::Bulk);
}

ModelBytes::ModelBytes(Oid table, const Description& description)
    : table_(table),
      generation_(description.generation()),
      size_(description->model_bytes()),
      pieces_(PiecesOf(StructsOf(description->bulk()), size_)),
      bytes_(AllocateRoom(RoomFor(size_)), std::free),
      has_part_(size_ / kBytesPerPart + 1) {}

size_t ModelBytes::SpareBytes() const { return RoomFor(size_) - size_; }

bool ModelBytes::Read(FunctionRef<bool(size_t)> is_wanted) {
  std::vector<int> parts;
  for (const ModelPiece& piece : pieces_) {
    if (piece.size == 0 || (piece.column != ModelPiece::kNoColumn && !is_wanted(piece.column)))
      continue;
    const auto last = static_cast<int>((piece.stored_at + piece.size - 1) / kBytesPerPart);
    for (auto part = static_cast<int>(piece.stored_at / kBytesPerPart); part <= last; ++part) {
      if (!has_part_[part] && (parts.empty() || parts.back() < part)) parts.push_back(part);
    }
  }
  return ReadParts(table_, Section::kModel, generation_, parts,
                   [&](size_t part, std::string_view bytes) { Place(part, bytes); });
}

void ModelBytes::Place(size_t part, std::string_view bytes) {
  const size_t begin = part * kBytesPerPart;
  const size_t end = begin + bytes.size();
  auto piece = std::ranges::upper_bound(pieces_, begin, {}, &ModelPiece::stored_at) - 1;
  for (; piece != pieces_.end() && piece->stored_at < end; ++piece) {
    const size_t from = std::max(begin, piece->stored_at);
    const size_t to = std::min(end, piece->stored_at + piece->size);
    char* target = reinterpret_cast<char*>(bytes_.get()) + piece->begin + (from - piece->stored_at);
    bytes.copy(target, to - from, from - begin);
  }
  has_part_[part] = true;
}

}  // namespace ufl::pg

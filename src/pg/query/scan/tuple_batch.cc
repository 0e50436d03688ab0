#include "pg/query/scan/tuple_batch.h"

#include <algorithm>
#include <cstdint>
#include <cstring>

namespace ufl::pg {
namespace {

size_t AlignmentOf(const FormData_pg_attribute& attribute) {
  return att_align_nominal(1, attribute.attalign);
}

// Tuples start at the strictest alignment, so an address aligns as its offset does.
const char* Aligned(const char* at, size_t alignment) {
  return at + (-reinterpret_cast<uintptr_t>(at) & (alignment - 1));
}

// Calls `loop` with the function that reads a value of this attribute, so that the choice is made
// once.
template <class Loop>
void WithReader(const FormData_pg_attribute& attribute, const Loop& loop) {
  const auto by_value = [&]<class T>(T /*type*/) {
    loop([](const char* at) {
      T value;
      std::memcpy(&value, at, sizeof value);
      return static_cast<Datum>(value);
    });
  };
  switch (attribute.attbyval ? attribute.attlen : 0) {
    case 1:
      return by_value(char{});
    case 2:
      return by_value(int16{});
    case 4:
      return by_value(int32{});
    case 8:
      return by_value(int64{});
    default:
      return loop([](const char* at) { return PointerGetDatum(at); });
  }
}

}  // namespace

const TupleBatch::Bitmap TupleBatch::kAllPresent = [] {
  Bitmap bits{};
  bits.fill(0xFF);
  return bits;
}();

TupleBatch::TupleBatch(TupleDesc description, const Bitmapset* attributes)
    : description_(description),
      attributes_(attributes),
      depth_(bms_is_empty(attributes) ? 0 : bms_prev_member(attributes, -1) + 1),
      unwanted_(DatumColumn::Allocate()),
      cursors_(palloc_array(const char*, kBatchRows)),
      present_(palloc_array(const bits8*, kBatchRows)),
      short_(palloc_array(ShortTuple, kBatchRows)) {
  const size_t count = bms_num_members(attributes);
  columns_ = {palloc_array(DatumColumn, count), count};
  std::ranges::generate(columns_, DatumColumn::Allocate);
}

// It is read as if its missing attributes were NULL.
void TupleBatch::NoteShort(size_t row, HeapTupleHeader tuple) {
  const int attributes = HeapTupleHeaderGetNatts(tuple);
  const bool has_nulls = (tuple->t_infomask & HEAP_HASNULL) != 0;
  short_[short_count_++] = {static_cast<uint16_t>(row), static_cast<uint16_t>(attributes)};
  has_nulls_ = true;
  if (!has_nulls && attributes == shared_bitmap_attributes_) {
    present_[row] = shared_bitmap_;
    return;
  }
  bits8* bitmap = palloc0_array(bits8, BITMAPLEN(depth_));
  std::memcpy(bitmap, present_[row], BITMAPLEN(attributes));
  bitmap[attributes / 8] &= (1U << (attributes % 8)) - 1;
  present_[row] = bitmap;
  if (has_nulls) return;
  shared_bitmap_ = bitmap;
  shared_bitmap_attributes_ = attributes;
}

void TupleBatch::FillDefaults(int attribute, DatumColumn& column) const {
  bool is_null = true;
  const Datum value = getmissingattr(description_, attribute + 1, &is_null);
  if (is_null || !column.has_nulls) return;
  for (const ShortTuple tuple : std::span(short_, short_count_)) {
    if (tuple.attributes > attribute) continue;
    column.values[tuple.row] = value;
    column.nulls[tuple.row] = false;
  }
}

bool TupleBatch::FindNulls(int attribute, bits8 always_present, bool* nulls) const {
  if ((always_present >> (attribute % 8) & 1) != 0) return false;
  const bits8* const* present = present_;
  for (size_t i = 0, size = size_; i < size; ++i) nulls[i] = att_isnull(attribute, present[i]);
  return true;
}

void TupleBatch::ReadAtOffset(const FormData_pg_attribute& attribute, size_t offset,
                              Datum* values) const {
  WithReader(attribute, [=, cursors = cursors_, size = size_](auto read) {
    for (size_t i = 0; i < size; ++i) values[i] = read(cursors[i] + offset);
  });
}

void TupleBatch::ReadAndAdvance(const FormData_pg_attribute& attribute, const DatumColumn& column) {
  const auto each_row = [column, cursors = cursors_, size = size_](auto start_of, auto read,
                                                                   auto length_of) {
    // What a NULL is read from, so that NULLs cost no branch.
    alignas(8) static constexpr std::array<char, 8> kNothing = {3};
    for (size_t i = 0; i < size; ++i) {
      const bool is_null = column.IsNull(i);
      const char* start = start_of(is_null ? kNothing.data() : cursors[i]);
      column.values[i] = read(start);
      const char* end = start + length_of(start);
      cursors[i] = is_null ? cursors[i] : end;
    }
  };
  const size_t alignment = AlignmentOf(attribute);
  const auto aligned = [=](const char* at) { return Aligned(at, alignment); };
  const auto address = [](const char* at) { return PointerGetDatum(at); };
  if (attribute.attlen == -1) {
    // A value with a one-byte header is not padded, and padding is zeros.
    each_row([=](const char* at) { return VARATT_NOT_PAD_BYTE(at) ? at : aligned(at); }, address,
             [](const char* at) { return VARSIZE_ANY(at); });
  } else if (attribute.attlen == -2) {
    each_row(aligned, address, [](const char* at) { return strlen(at) + 1; });
  } else {
    WithReader(attribute, [&](auto read) {
      each_row(aligned, read, [length = attribute.attlen](const char*) { return length; });
    });
  }
}

std::span<DatumColumn> TupleBatch::Deform() {
  DatumColumn* next = columns_.data();
  bool uniform = true;
  size_t offset = 0;
  bits8 always_present = 0xFF;
  for (int a = 0; a < depth_; ++a) {
    if (has_nulls_ && a % 8 == 0) {
      bits8 common = 0xFF;
      for (size_t i = 0; i < size_; ++i) common &= present_[i][a / 8];
      always_present = common;
    }
    const FormData_pg_attribute& attribute = *TupleDescAttr(description_, a);
    const bool wanted = bms_is_member(a, attributes_);
    DatumColumn& column = wanted ? *next++ : unwanted_;
    column.has_nulls = FindNulls(a, always_present, column.nulls);
    if (uniform && !column.has_nulls && attribute.attlen > 0) {
      offset = att_align_nominal(offset, attribute.attalign);
      if (wanted) ReadAtOffset(attribute, offset, column.values);
      offset += attribute.attlen;
      continue;
    }
    if (uniform) std::for_each_n(cursors_, size_, [=](const char*& cursor) { cursor += offset; });
    uniform = false;
    ReadAndAdvance(attribute, column);
    if (wanted && short_count_ > 0) FillDefaults(a, column);
  }
  size_ = short_count_ = 0;
  shared_bitmap_attributes_ = -1;
  has_nulls_ = false;
  return columns_;
}

}  // namespace ufl::pg

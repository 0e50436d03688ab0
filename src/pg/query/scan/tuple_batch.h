#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "pg/query/scan/datum_batch.h"

extern "C" {
#include <access/htup_details.h>
#include <access/tupdesc.h>
}

namespace ufl::pg {

// Heap tuples, taken apart a column at a time. That gives each loop one type and no chain of
// dependent steps, and up to the first NULL or value of varying length, one offset for all rows.
// It lives in the current memory context, and everything here may longjmp.
class TupleBatch {
 public:
  // `attributes` count from 0. They become the columns, in ascending order.
  TupleBatch(TupleDesc description, const Bitmapset* attributes);

  // Adds a run of tuples. Its state is a local copy, which the compiler keeps in registers.
  class Writer {
   public:
    explicit Writer(TupleBatch& batch)
        : batch_(batch),
          depth_(batch.depth_),
          cursors_(batch.cursors_),
          present_(batch.present_),
          size_(batch.size_) {}

    // The tuple must stay in place until the batch has been used. One that is older than a column
    // may need memory, of the current context.
    void Add(HeapTupleHeader tuple) {
      flags_ |= tuple->t_infomask;
      cursors_[size_] = reinterpret_cast<const char*>(tuple) + tuple->t_hoff;
      present_[size_] =
          (tuple->t_infomask & HEAP_HASNULL) != 0 ? tuple->t_bits : kAllPresent.data();
      if (unlikely(static_cast<int>(HeapTupleHeaderGetNatts(tuple)) < depth_))
        batch_.NoteShort(size_, tuple);
      ++size_;
    }

    void Finish() const {
      batch_.size_ = size_;
      batch_.has_nulls_ |= (flags_ & HEAP_HASNULL) != 0;
    }

   private:
    TupleBatch& batch_;
    int depth_;
    const char** cursors_;
    const bits8** present_;
    size_t size_;
    unsigned flags_ = 0;
  };

  [[nodiscard]] size_t size() const { return size_; }

  // Gives the columns, and starts the next batch.
  std::span<DatumColumn> Deform();

 private:
  using Bitmap = std::array<bits8, (MaxTupleAttributeNumber + 7) / 8>;
  static const Bitmap kAllPresent;

  // A tuple from before ADD COLUMN.
  struct ShortTuple {
    uint16_t row;
    uint16_t attributes;
  };

  void NoteShort(size_t row, HeapTupleHeader tuple);
  void FillDefaults(int attribute, DatumColumn& column) const;
  [[nodiscard]] bool FindNulls(int attribute, bits8 always_present, bool* nulls) const;
  void ReadAtOffset(const FormData_pg_attribute& attribute, size_t offset, Datum* values) const;
  void ReadAndAdvance(const FormData_pg_attribute& attribute, const DatumColumn& column);

  TupleDesc description_;
  const Bitmapset* attributes_;
  int depth_;  // The attributes that must be passed to reach the last one wanted.
  std::span<DatumColumn> columns_;
  DatumColumn unwanted_;
  const char** cursors_;
  const bits8** present_;
  ShortTuple* short_;
  size_t short_count_ = 0;
  const bits8* shared_bitmap_ = nullptr;  // For those with no NULLs, and this many attributes.
  int shared_bitmap_attributes_ = -1;
  size_t size_ = 0;
  bool has_nulls_ = false;
};

}  // namespace ufl::pg

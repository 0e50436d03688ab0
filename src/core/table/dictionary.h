#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "core/base/array.h"
#include "core/table/id_table.h"

namespace ufl {

// Numbers distinct strings of bytes 1, 2, 3… A string whose data() is null stands for NULL, and
// gets 0.
class Dictionary {
 public:
  void Insert(std::span<const std::string_view> strings, uint32_t* ids);
  // Gives 0 to a string that was never inserted.
  void Find(std::span<const std::string_view> strings, uint32_t* ids);

  [[nodiscard]] uint32_t count() const { return ids_.count(); }

 private:
  // Most keys and levels have at most 16 bytes, and those fit here whole. Of a longer one this has
  // the hash, and where the rest is stored.
  struct Entry {
    uint64_t head = 0;
    uint64_t tail = 0;
    size_t size = 0;
  };

  static Entry Sketch(std::string_view string);
  void SketchAll(std::span<const std::string_view> strings, uint32_t* hashes);
  [[nodiscard]] bool Matches(uint32_t id, const Entry& sketch, std::string_view string) const;

  IdTable ids_;
  Array<Entry> entries_{1};
  Array<char> long_strings_;
  std::vector<Entry> sketches_;  // Of the batch.
};

}  // namespace ufl

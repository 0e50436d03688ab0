#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "core/base/memory.h"
#include "core/table/id_table.h"

namespace ufl {

// Numbers distinct strings of bytes 1, 2, 3… A string whose data() is null stands for NULL, and
// gets 0.
class Dictionary {
 public:
  void Insert(std::span<const std::string_view> strings, uint32_t* ids);
  // Gives 0 to a string that was never inserted.
  void Find(std::span<const std::string_view> strings, uint32_t* ids) const;

  [[nodiscard]] uint32_t count() const { return ids_.count(); }

 private:
  void HashAll(std::span<const std::string_view> strings, uint32_t* hashes) const;
  [[nodiscard]] bool Matches(uint32_t id, std::string_view string) const {
    return string == std::string_view(bytes_.data() + ends_[id - 1], ends_[id] - ends_[id - 1]);
  }

  IdTable ids_;
  Vector<char> bytes_;
  Vector<size_t> ends_ = {0};
};

}  // namespace ufl

#pragma once

#include <optional>
#include <utility>

#include "pg/catalog/description_generated.h"
#include "pg/catalog/store.h"

namespace ufl::pg {

// Of a vector that may be absent.
template <class T>
[[nodiscard]] std::span<const T> StructsOf(const flatbuffers::Vector<const T*>* vector) {
  if (vector == nullptr) return {};
  return {reinterpret_cast<const T*>(vector->Data()), vector->size()};
}

// The verified description of a table's last learning.
class Description {
 public:
  // Nothing if there is none, or none that this version can read. Throws.
  [[nodiscard]] static std::optional<Description> Read(Oid table) {
    std::optional<StoredSection> section = ReadSection(table, Section::kDescription);
    if (!section) return std::nullopt;
    flatbuffers::Verifier verifier(section->bytes.data(), section->bytes.size());
    if (!stored::VerifyDescriptionBuffer(verifier)) return std::nullopt;
    return Description(std::move(*section));
  }

  const stored::Description* operator->() const {
    return stored::GetDescription(section_.bytes.data());
  }
  const stored::Description& operator*() const { return *operator->(); }

  [[nodiscard]] int64_t generation() const { return section_.generation; }
  [[nodiscard]] bool has_model() const {
    const stored::Description& self = **this;
    return self.baseline() != nullptr && self.attributes() != nullptr && self.members() != nullptr;
  }
  // Of this and the model.
  [[nodiscard]] size_t StoredBytes() const {
    return section_.bytes.size() + (*this)->model_bytes();
  }

 private:
  explicit Description(StoredSection section) : section_(std::move(section)) {}

  StoredSection section_;
};

}  // namespace ufl::pg

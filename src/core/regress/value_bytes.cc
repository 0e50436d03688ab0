#include <xxhash.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "core/regress/value_fields.h"
#include "core/regress/value_format.h"

namespace ufl {
namespace {

constexpr size_t kVersionBytes = sizeof(kFormatVersion);
static_assert(kVersionBytes + sizeof(XXH128_hash_t) == kStoredHeaderBytes);

template <class T>
constexpr bool kIsPlain = std::is_arithmetic_v<T> || std::is_enum_v<T> || kIsDoubled<T>;

// Walks a value's fields in order. `Stream` writes each run of bytes, or reads it.
template <class Stream>
struct Walker {
  Stream stream;

  size_t Size(size_t size) {
    auto stored = static_cast<uint32_t>(size);
    (*this)(stored);
    return stored;
  }

  void operator()(SymmetricMatrix& matrix) {
    matrix.Grow(Size(matrix.size()));
    stream(matrix.cells().data(), matrix.cells().size_bytes());
  }

  template <class T>
  void operator()(std::optional<T>& maybe) {
    if (Size(maybe ? 1 : 0) != 0) (*this)(maybe ? *maybe : maybe.emplace());
  }

  template <class T>
  void operator()(T& value) {
    if constexpr (kIsPlain<T>) {
      stream(&value, sizeof value);
    } else if constexpr (std::ranges::range<T>) {
      if constexpr (requires { value.resize(0); }) value.resize(Size(value.size()));
      if constexpr (kIsPlain<typename T::value_type>) {
        stream(value.data(), std::span(value).size_bytes());
      } else {
        for (auto& element : value) (*this)(element);
      }
    } else {
      ForEachField(value, [&](const char* /*name*/, auto& field) { (*this)(field); });
    }
  }
};

template <class Value, class Stream>
void Walk(Value& value, const Stream& stream) {
  Walker<Stream>{stream}(value);
}

template <class Value>
XXH128_hash_t HashOf(std::string_view bytes, const Value& type) {
  const std::string_view name = FormatName(&type);
  bytes.remove_prefix(kStoredHeaderBytes);
  return XXH3_128bits_withSeed(bytes.data(), bytes.size(), XXH3_64bits(name.data(), name.size()));
}

}  // namespace

template <class Value>
std::string Format<Value>::ToBytes(const Value& value) {
  // Writing resizes each part to the size that it has.
  auto& unchanged = const_cast<Value&>(value);
  size_t at = kStoredHeaderBytes;
  Walk(unchanged, [&](const void* /*from*/, size_t count) { at += count; });
  std::string bytes(std::exchange(at, kStoredHeaderBytes), '\0');
  Walk(unchanged, [&](const void* from, size_t count) {
    std::copy_n(static_cast<const char*>(from), count, &bytes[at]);
    at += count;
  });
  const XXH128_hash_t hash = HashOf(bytes, value);
  std::memcpy(bytes.data(), &kFormatVersion, kVersionBytes);
  std::memcpy(&bytes[kVersionBytes], &hash, sizeof hash);
  return bytes;
}

template <class Value>
Value Format<Value>::FromBytes(std::string_view bytes) {
  Value value;
  const auto refuse = [&] { RefuseDamaged(FormatName(&value), "Its stored bytes are damaged."); };
  const auto read = [&, rest = &bytes](void* to, size_t count) {
    if (count > rest->size()) refuse();
    rest->remove_prefix(rest->copy(static_cast<char*>(to), count));
  };
  const std::string_view whole = bytes;
  int version = 0;
  XXH128_hash_t hash{};
  read(&version, sizeof version);
  read(&hash, sizeof hash);
  if (version > kFormatVersion) RefuseNewer(FormatName(&value), std::to_string(version));
  if (version != kFormatVersion || XXH128_isEqual(hash, HashOf(whole, value)) == 0) refuse();
  Walk(value, read);
  return value;
}

template std::string Format<CofactorMatrix>::ToBytes(const CofactorMatrix&);
template CofactorMatrix Format<CofactorMatrix>::FromBytes(std::string_view);
template std::string Format<Model>::ToBytes(const Model&);
template Model Format<Model>::FromBytes(std::string_view);
template std::string Format<Attempt>::ToBytes(const Attempt&);
template Attempt Format<Attempt>::FromBytes(std::string_view);

}  // namespace ufl

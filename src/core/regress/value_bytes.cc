#include <xxhash.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "core/base/interrupt.h"
#include "core/regress/validation.h"
#include "core/regress/value_fields.h"
#include "core/regress/value_format.h"

namespace ufl {
namespace {

constexpr size_t kCellsAtOnce = 1 << 16;
constexpr size_t kVersionBytes = sizeof(kFormatVersion);
static_assert(kVersionBytes + sizeof(XXH128_hash_t) == kStoredHeaderBytes);

template <class T>
constexpr bool kIsPlain = std::is_arithmetic_v<T> || std::is_enum_v<T> || kIsDoubled<T>;

// Walks a value's fields in order. `stream` writes each run of bytes, or reads it, and `require`
// hears whether what was read can be so.
template <class Stream, class Require>
struct Walker {
  Stream stream;
  Require require;
  size_t most_bytes;

  size_t Size(size_t size) {
    auto stored = static_cast<uint32_t>(size);
    (*this)(stored);
    require(stored <= most_bytes);
    return stored;
  }

  void operator()(SymmetricMatrix& matrix) {
    const size_t size = Size(matrix.size());
    require(size * size <= most_bytes);
    matrix.Grow(size);
    for (std::span<DoubleDouble> rest = matrix.cells(); !rest.empty();) {
      Poll();
      const std::span<DoubleDouble> piece = rest.first(std::min(rest.size(), kCellsAtOnce));
      stream(piece.data(), piece.size_bytes());
      rest = rest.subspan(piece.size());
    }
  }

  void operator()(bool& flag) {
    auto stored = static_cast<uint8_t>(flag);
    (*this)(stored);
    flag = stored != 0;
  }

  template <class T>
  void operator()(std::optional<T>& maybe) {
    if (Size(maybe ? 1 : 0) != 0) (*this)(maybe ? *maybe : maybe.emplace());
  }

  // Reading begins with none.
  void operator()(Groups& groups) {
    const size_t size = Size(groups.size());
    groups.ForEach([&](const Group& group) { (*this)(const_cast<Group&>(group)); });
    while (groups.size() < size) {
      Poll();
      Group group;
      (*this)(group);
      require(FindDamage(group.cofactors).empty());
      groups.Add(std::move(group));
    }
  }

  template <class T>
  void operator()(T& value) {
    if constexpr (kIsPlain<T>) {
      stream(&value, sizeof value);
      if constexpr (std::is_enum_v<T>) require(static_cast<size_t>(value) < NamesOf(value).size());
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

// Writing resizes each part to the size that it has.
template <class Value, class Stream>
void WalkTrusted(const Value& value, const Stream& stream) {
  const auto trust = [](bool /*holds*/) {};
  Walker<Stream, decltype(trust)>{stream, trust, SIZE_MAX}(const_cast<Value&>(value));
}

template <class Value>
size_t SizeOf(const Value& value) {
  size_t size = 0;
  WalkTrusted(value, [&](const void* /*from*/, size_t count) { size += count; });
  return size;
}

// Each group was checked as it was read.
std::string FindDamage(const Attempt& /*attempt*/) { return ""; }

template <class Value>
XXH128_hash_t HashOf(std::string_view bytes) {
  const std::string_view name = FormatName(static_cast<const Value*>(nullptr));
  bytes.remove_prefix(kStoredHeaderBytes);
  return XXH3_128bits_withSeed(bytes.data(), bytes.size(), XXH3_64bits(name.data(), name.size()));
}

}  // namespace

std::string_view PackMatrix(const CofactorMatrix& matrix, Arena& arena) {
  const std::span<char> bytes = arena.Zeros<char>(SizeOf(matrix));
  char* next = bytes.data();
  WalkTrusted(matrix, [&](const void* from, size_t count) {
    next = std::copy_n(static_cast<const char*>(from), count, next);
  });
  return {bytes.data(), bytes.size()};
}

void UnpackMatrix(std::string_view bytes, CofactorMatrix& matrix) {
  WalkTrusted(matrix, [&](void* to, size_t count) {
    bytes.remove_prefix(bytes.copy(static_cast<char*>(to), count));
  });
}

template <class Value>
std::string Format<Value>::ToBytes(const Value& value) {
  std::string bytes(kStoredHeaderBytes, '\0');
  bytes.reserve(kStoredHeaderBytes + SizeOf(value));
  WalkTrusted(value, [&](const void* from, size_t count) {
    bytes.append(static_cast<const char*>(from), count);
  });
  Seal(bytes);
  return bytes;
}

template <class Value>
void Format<Value>::Seal(std::string& bytes) {
  const XXH128_hash_t hash = HashOf<Value>(bytes);
  std::memcpy(bytes.data(), &kFormatVersion, kVersionBytes);
  std::memcpy(&bytes[kVersionBytes], &hash, sizeof hash);
}

template <class Value>
Value Format<Value>::FromBytes(std::string_view bytes) {
  Value value;
  const auto require = [&](bool holds) {
    if (!holds) RefuseDamaged(FormatName(&value), "Its stored bytes are damaged.");
  };
  const auto read = [&, rest = &bytes](void* to, size_t count) {
    require(count <= rest->size());
    rest->remove_prefix(rest->copy(static_cast<char*>(to), count));
  };
  const std::string_view whole = bytes;
  int version = 0;
  XXH128_hash_t hash{};
  read(&version, sizeof version);
  read(&hash, sizeof hash);
  if (version > kFormatVersion) RefuseNewer(FormatName(&value), std::to_string(version));
  require(version == kFormatVersion && XXH128_isEqual(hash, HashOf<Value>(whole)) != 0);
  // The hash shows accidents, but bytes that come from another server could have any.
  Walker<decltype(read), decltype(require)>{read, require, bytes.size()}(value);
  require(FindDamage(value).empty());
  return value;
}

template std::string Format<CofactorMatrix>::ToBytes(const CofactorMatrix&);
template CofactorMatrix Format<CofactorMatrix>::FromBytes(std::string_view);
template void Format<CofactorMatrix>::Seal(std::string&);
template void Format<Model>::Seal(std::string&);
template std::string Format<Model>::ToBytes(const Model&);
template Model Format<Model>::FromBytes(std::string_view);
template void Format<Attempt>::Seal(std::string&);
template std::string Format<Attempt>::ToBytes(const Attempt&);
template Attempt Format<Attempt>::FromBytes(std::string_view);

}  // namespace ufl

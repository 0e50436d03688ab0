#include "core/regress/value_format.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "core/base/error.h"
#include "core/base/interrupt.h"
#include "core/regress/json_document.h"
#include "core/regress/validation.h"
#include "core/regress/value_fields.h"

namespace ufl {
namespace {

constexpr size_t kMostTextBytes = (size_t{1} << 30) - 8;

// Appends to the text and builds no tree, which would be slow to free.
struct Writer {
  Recoder recode;
  std::string text;

  void operator()(const std::string& name) { text += Json(recode(name)).dump(); }
  void operator()(const DoubleDouble& number) { (*this)(std::array{number.hi, number.lo}); }

  // The lower triangle, row after row, each number as its two parts.
  void operator()(const SymmetricMatrix& matrix) {
    const std::span<const DoubleDouble> cells = matrix.cells();
    WriteNumbers(2 * cells.size(),
                 [&](size_t i) { return i % 2 == 0 ? cells[i / 2].hi : cells[i / 2].lo; });
  }

  void operator()(const Vector<double>& numbers) {
    WriteNumbers(numbers.size(), [&](size_t i) { return numbers[i]; });
  }

  template <class T>
  void operator()(const std::optional<T>& maybe) {
    if (maybe) return (*this)(*maybe);
    text += "null";
  }

  template <class T>
  void operator()(const T& value) {
    if constexpr (std::is_enum_v<T>) {
      text += Json(NamesOf(value).at(static_cast<size_t>(value))).dump();
    } else if constexpr (std::is_arithmetic_v<T>) {
      text += Json(value).dump();
    } else if constexpr (std::ranges::range<T>) {
      text += '[';
      for (const auto& element : value) {
        Separate();
        (*this)(element);
      }
      text += ']';
    } else {
      text += '{';
      WriteFields(value);
    }
  }

  // Ends the object too.
  template <class T>
  void WriteFields(const T& value) {
    ForEachField(const_cast<T&>(value), [&](const char* name, const auto& field) {
      Separate();
      text.append("\"").append(name).append("\":");
      (*this)(field);
    });
    text += '}';
  }

  // As text.reserve(), which would copy hundreds of megabytes without a poll.
  void MakeRoom(size_t bytes) {
    constexpr size_t kPiece = size_t{1} << 20;
    if (bytes <= text.capacity()) return;
    std::string larger;
    larger.reserve(std::max(bytes, std::min(2 * text.size(), kMostTextBytes)));
    for (size_t at = 0; at < text.size(); at += kPiece) {
      Poll();
      larger.append(text, at, kPiece);
    }
    text = std::move(larger);
  }

  void WriteNumbers(size_t count, const auto& number) {
    constexpr size_t kLongestNumber = 25;
    constexpr size_t kRun = 4096;
    MakeRoom(std::min(text.size() + kLongestNumber * (count + kRun), kMostTextBytes));
    text += '[';
    for (size_t i = 0; i < count;) {
      Separate();
      JsonTree run;
      run.root = Json::array();
      for (const size_t end = std::min(i + kRun, count); i < end; ++i)
        run.root.push_back(number(i));
      const std::string list = run.root.dump();
      text.append(list, 1, list.size() - 2);
    }
    text += ']';
  }

  void Separate() {
    Poll();
    if (text.size() > kMostTextBytes)
      throw Error(ErrorKind::kLimitExceeded, "the value's text is larger than 1 GB");
    if (text.back() != '[' && text.back() != '{') text += ',';
  }
};

struct Reader {
  Recoder recode;
  JsonDocument& document;

  void operator()(const Json& json, std::string& text) const {
    const auto& given = json.get_ref<const std::string&>();
    if (given.find('\0') != std::string::npos) throw Damage{"A name holds a zero byte."};
    text = recode(given);
  }

  void operator()(const Json& json, DoubleDouble& number) const {
    number = {json.at(0).get<double>(), json.at(1).get<double>()};
  }

  void operator()(const Json& json, SymmetricMatrix& matrix) const {
    const Numbers numbers = document.Take(json);
    matrix = SymmetricMatrix(static_cast<size_t>(std::sqrt(static_cast<double>(numbers.size()))));
    if (matrix.cells().empty() || 2 * matrix.cells().size() != numbers.size())
      throw Damage{"Its sums are not a triangle."};
    Poll();
    auto next = numbers.begin();
    for (DoubleDouble& cell : matrix.cells()) cell = {*next++, *next++};
  }

  void operator()(const Json& json, Vector<double>& vector) const {
    const Numbers numbers = document.Take(json);
    vector.assign(numbers.begin(), numbers.end());
  }

  template <class T>
  void operator()(const Json& json, std::optional<T>& maybe) const {
    if (!json.is_null()) (*this)(json, maybe.emplace());
  }

  template <class T>
  void operator()(const Json& json, T& value) const {
    if constexpr (std::is_enum_v<T>) {
      const auto names = NamesOf(T{});
      const auto found = std::ranges::find(names, json.get_ref<const std::string&>());
      if (found == names.end()) throw Damage{"It holds an unknown keyword."};
      value = static_cast<T>(found - names.begin());
    } else if constexpr (std::is_arithmetic_v<T>) {
      if (std::is_integral_v<T> && json.is_number_float())
        throw Damage{"A count is not an integer."};
      json.get_to(value);
    } else if constexpr (std::ranges::range<T>) {
      const auto& elements = json.get_ref<const Json::array_t&>();
      if constexpr (requires { value.clear(); }) {
        // One at a time: an element is larger than its node, which may be no element at all.
        value.clear();
        for (const Json& element : elements) (*this)(element, value.emplace_back());
      } else {
        for (size_t i = 0; i < value.size(); ++i) (*this)(json.at(i), value[i]);
      }
    } else {
      ForEachField(value, [&](const char* name, auto& field) { (*this)(json.at(name), field); });
    }
  }
};

}  // namespace

template <class Value>
std::string Format<Value>::ToJson(const Value& value, Recoder to_utf8) {
  Writer writer{to_utf8, std::string(R"({"format":")") + FormatName(&value) + R"(","version":)" +
                             std::to_string(kFormatVersion)};
  writer.WriteFields(value);
  return std::move(writer.text);
}

template <class Value>
Value Format<Value>::FromJson(std::string_view text, Recoder from_utf8) {
  Value value;
  const std::string name = FormatName(&value);
  std::string detail;
  try {
    JsonDocument document(text);
    const Json& json = document.tree();
    if (json.at("format").get_ref<const std::string&>() != name)
      throw Damage{"It is a value of another type."};
    const auto version = json.at("version").get<double>();
    if (version > kFormatVersion) RefuseNewer(name, json.at("version").dump());
    if (version != kFormatVersion) throw Damage{"Its version is unknown."};
    Reader{from_utf8, document}(json, value);
    detail = FindDamage(value);
    if (detail.empty()) return value;
  } catch (const Json::exception& error) {
    const std::string_view words = error.what();
    detail = "It is malformed: " + std::string(words.substr(words.find(' ') + 1)) + ".";
  } catch (const Damage& damage) {
    detail = damage.detail;
  }
  RefuseDamaged(name, detail);
}

template std::string Format<CofactorMatrix>::ToJson(const CofactorMatrix&, Recoder);
template CofactorMatrix Format<CofactorMatrix>::FromJson(std::string_view, Recoder);
template std::string Format<Model>::ToJson(const Model&, Recoder);
template Model Format<Model>::FromJson(std::string_view, Recoder);

}  // namespace ufl

#include "core/regress/value_format.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <ranges>
#include <sstream>

#include "core/base/error.h"
#include "core/base/interrupt.h"
#include "core/regress/validation.h"
#include "core/regress/value_fields.h"

namespace ufl {
namespace {

using Json = nlohmann::ordered_json;

struct Damage {
  std::string detail;
};

// A large matrix takes half a second to write or to read, which is too long for a cancel to wait.
std::string Dump(const Json& json) {
  struct : std::stringbuf {
    std::streamsize xsputn(const char* text, std::streamsize size) override {
      Poll();
      return std::stringbuf::xsputn(text, size);
    }
  } buffer;
  std::ostream stream(&buffer);
  stream.exceptions(std::ios::badbit);
  stream << json;
  return std::move(buffer).str();
}

Json Parse(std::string_view text) {
  const auto polled = std::views::transform(text, [](char next) {
    if (next == ',') Poll();
    return next;
  });
  return Json::parse(polled.begin(), polled.end());
}

struct Writer {
  Recoder recode;

  Json operator()(const std::string& text) const { return recode(text); }
  Json operator()(const DoubleDouble& number) const { return {number.hi, number.lo}; }

  // The lower triangle, row after row, each number as its two parts.
  Json operator()(const SymmetricMatrix& matrix) const {
    Json numbers = Json::array();
    for (const DoubleDouble cell : matrix.cells()) {
      Poll();
      numbers.push_back(cell.hi);
      numbers.push_back(cell.lo);
    }
    return numbers;
  }

  template <class T>
  Json operator()(const std::optional<T>& maybe) const {
    return maybe ? (*this)(*maybe) : Json();
  }

  template <class T>
  Json operator()(const T& value) const {
    Json json;
    if constexpr (std::is_enum_v<T>) {
      json = NamesOf(value).at(static_cast<size_t>(value));
    } else if constexpr (std::is_arithmetic_v<T>) {
      json = value;
    } else if constexpr (std::ranges::range<T>) {
      json = Json::array();
      for (const auto& element : value) json.push_back((*this)(element));
    } else {
      WriteFields(value, json);
    }
    return json;
  }

  template <class T>
  void WriteFields(const T& value, Json& json) const {
    ForEachField(const_cast<T&>(value),
                 [&](const char* name, const auto& field) { json[name] = (*this)(field); });
  }
};

struct Reader {
  Recoder recode;

  void operator()(const Json& json, std::string& text) const {
    const auto& given = json.get_ref<const std::string&>();
    if (given.find('\0') != std::string::npos) throw Damage{"A name holds a zero byte."};
    text = recode(given);
  }

  void operator()(const Json& json, DoubleDouble& number) const {
    number = {json.at(0).get<double>(), json.at(1).get<double>()};
  }

  void operator()(const Json& json, SymmetricMatrix& matrix) const {
    matrix = SymmetricMatrix(static_cast<size_t>(std::sqrt(static_cast<double>(json.size()))));
    const std::span<DoubleDouble> cells = matrix.cells();
    if (cells.empty() || 2 * cells.size() != json.size())
      throw Damage{"Its sums are not a triangle."};
    for (size_t i = 0; i < cells.size(); ++i)
      cells[i] = {json.at(2 * i).get<double>(), json.at(2 * i + 1).get<double>()};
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
      if constexpr (requires { value.resize(0); }) value.resize(elements.size());
      for (size_t i = 0; i < value.size(); ++i) (*this)(json.at(i), value[i]);
    } else {
      ForEachField(value, [&](const char* name, auto& field) { (*this)(json.at(name), field); });
    }
  }
};

}  // namespace

template <class Value>
std::string Format<Value>::ToJson(const Value& value, Recoder to_utf8) {
  Json json = {{"format", FormatName(&value)}, {"version", kFormatVersion}};
  Writer{to_utf8}.WriteFields(value, json);
  return Dump(json);
}

template <class Value>
Value Format<Value>::FromJson(std::string_view text, Recoder from_utf8) {
  Value value;
  const std::string name = FormatName(&value);
  std::string detail;
  try {
    const Json json = Parse(text);
    if (json.at("format").get_ref<const std::string&>() != name)
      throw Damage{"It is a value of another type."};
    const auto version = json.at("version").get<double>();
    if (version > kFormatVersion) RefuseNewer(name, json.at("version").dump());
    if (version != kFormatVersion) throw Damage{"Its version is unknown."};
    Reader{from_utf8}(json, value);
    detail = FindDamage(value);
    if (detail.empty()) return value;
  } catch (const Json::parse_error& error) {
    detail = "It is malformed at byte " + std::to_string(error.byte) + ".";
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

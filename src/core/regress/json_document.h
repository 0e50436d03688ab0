#pragma once

// For value_json.cc alone.

#include <deque>
#include <map>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/base/interrupt.h"
#include "core/base/memory.h"

namespace ufl {

// A few bytes of text can make a node, so the nodes count against the memory limit.
using Json = nlohmann::basic_json<std::map, std::vector, std::string, bool, int64_t, uint64_t,
                                  double, CountedAllocator>;
using Numbers = std::deque<double, CountedAllocator<double>>;

struct Damage {
  std::string detail;
};

// Every array and object must belong to one of these. Json's own destructor allocates unless they
// are empty, and so would end the process just when memory has run out.
class JsonTree {
 public:
  JsonTree() = default;  // NOLINT(bugprone-exception-escape)
  JsonTree(const JsonTree&) = delete;
  JsonTree& operator=(const JsonTree&) = delete;
  ~JsonTree() { Empty(root); }  // NOLINT(bugprone-exception-escape)

  Json root;

 private:
  static void Empty(Json& node) {
    if (!node.is_structured()) return;
    for (Json& child : node) Empty(child);
    node.clear();
  }
};

// A text as a tree, but for its long lists of numbers. Millions of nodes would take too long to
// move or to free for a cancel to wait.
class JsonDocument final : public nlohmann::json_sax<Json> {
 public:
  explicit JsonDocument(std::string_view text) { Json::sax_parse(text, this); }

  [[nodiscard]] const Json& tree() const { return tree_.root; }

  Numbers Take(const Json& node) {
    const auto found = lists_.find(&node);
    if (found == lists_.end()) throw Damage{"A list of numbers is missing."};
    return std::move(found->second);
  }

  bool null() override { return Add(nullptr); }
  bool boolean(bool value) override { return Add(value); }
  bool number_integer(int64_t value) override { return AddNumber(value); }
  bool number_unsigned(uint64_t value) override { return AddNumber(value); }
  bool number_float(double value, const std::string& /*text*/) override { return AddNumber(value); }
  bool string(std::string& value) override { return Add(std::move(value)); }
  bool binary(Json::binary_t& /*value*/) override { return false; }
  bool start_object(size_t /*size*/) override { return Open(Json::value_t::object); }
  bool end_object() override { return Close(); }

  bool key(std::string& name) override {
    list_follows_ = name == "sums" || name == "root";
    const auto [place, is_new] = open_.back()->get_ref<Json::object_t&>().try_emplace(name);
    if (!is_new) throw Damage{"A key stands twice."};
    member_ = &place->second;
    return true;
  }

  bool start_array(size_t /*size*/) override {
    if (!std::exchange(list_follows_, false)) return Open(Json::value_t::array);
    list_ = &lists_[member_];
    return true;
  }
  bool end_array() override { return std::exchange(list_, nullptr) != nullptr || Close(); }

  bool parse_error(size_t byte, const std::string& /*token*/,
                   const Json::exception& /*error*/) override {
    throw Damage{"It is malformed at byte " + std::to_string(byte) + "."};
  }

 private:
  // Deeper than any value of ours, and too shallow for recursion to overflow the stack.
  static constexpr size_t kMostDepth = 16;

  Json& Place(Json value) {
    Poll();
    if (list_ != nullptr) throw Damage{"A list of numbers holds something else."};
    list_follows_ = false;
    if (open_.empty()) return tree_.root = std::move(value);
    if (open_.back()->is_object()) return *member_ = std::move(value);
    return open_.back()->get_ref<Json::array_t&>().emplace_back(std::move(value));
  }

  bool Add(Json value) {
    Place(std::move(value));
    return true;
  }

  bool AddNumber(auto number) {
    if (list_ == nullptr) return Add(number);
    Poll();
    list_->push_back(static_cast<double>(number));
    return true;
  }

  bool Open(Json::value_t type) {
    if (open_.size() > kMostDepth) throw Damage{"It is nested too deeply."};
    open_.push_back(&Place(type));
    return true;
  }

  bool Close() {
    open_.pop_back();
    return true;
  }

  JsonTree tree_;
  std::vector<Json*> open_;
  Json* member_ = nullptr;  // Of the last key. Unlike an array's elements, members never move.
  std::map<const Json*, Numbers> lists_;
  Numbers* list_ = nullptr;  // The one that is being read.
  bool list_follows_ = false;
};

}  // namespace ufl

#pragma once

// A split source as SQL again, for a shard to factorize: the same inputs, keys and values, with
// each input's rows coming from wherever that shard has them. Everything here throws, and never
// longjmps.

#include <span>
#include <string>
#include <vector>

#include "pg/query/split/split.h"

namespace ufl::pg {

class RemoteJoin {
 public:
  // The shard reads the input `facts` itself, so all of its expressions must be portable. What is
  // not portable in another input is computed here, if it can be.
  RemoteJoin(const Split& split, size_t facts);

  // Why no shard can run it; empty if they can.
  [[nodiscard]] const std::string& why_not() const { return why_not_; }
  // What the shard needs of an input's rows: expressions over the outputs of its query.
  [[nodiscard]] const List* ColumnsOf(size_t input) const { return inputs_[input].columns; }
  [[nodiscard]] bool IsComputedHere(size_t input) const { return inputs_[input].is_computed_here; }
  [[nodiscard]] const std::string& ValueSql(Place place) const {
    return inputs_[place.input].values[place.position];
  }

  // Those columns, from a query that has the outputs of the input's.
  [[nodiscard]] std::string Selected(size_t input, const std::string& query) const;
  // The same as items of FROM: from such a query, and from the shipment of this number.
  [[nodiscard]] std::string ItemOf(size_t input, const std::string& query) const;
  [[nodiscard]] std::string ItemOf(size_t input, size_t shipment) const;
  // FROM and WHERE, from an item for each input.
  [[nodiscard]] std::string Body(std::span<const std::string> items) const;

 private:
  struct Input {
    List* columns = NIL;
    std::vector<std::string> names;  // Of the columns.
    std::vector<std::string> keys, values, filters;
    bool is_computed_here = false;
    bool is_fenced = false;
  };

  [[nodiscard]] std::string Write(size_t input, Node* expression, bool may_compute);
  void AddColumn(size_t input, Node* column, const std::string& name);
  [[nodiscard]] const std::string* KeyOf(size_t input, int key_class) const;
  [[nodiscard]] std::string Attachment(size_t input, std::vector<bool>& used_classes) const;

  const Split& split_;
  std::vector<Input> inputs_;
  std::string why_not_;
};

}  // namespace ufl::pg

#include "pg/query/cofactors/packed_options.h"

#include <charconv>
#include <utility>

#include "core/base/error.h"
#include "core/regress/folds.h"

namespace ufl::pg {
namespace {

void ForEachOption(CofactorOptions& options, auto& carrier) {
  carrier(options.features.label);
  carrier(options.features.features);
  carrier(options.features.exclude);
  carrier(options.features.interactions);
  carrier(options.categorical);
  carrier(options.weights);
  carrier(options.group_by);
  carrier(options.cluster_by);
  carrier(options.folds);
  carrier(options.fold_by);
  carrier(options.fold_row);
}

[[noreturn]] void Refuse() { throw Error(ErrorKind::kInvalidParameter, "the options are damaged"); }

// A list or an optional value is its count, and then its items.
struct Writer {
  void operator()(const std::string& name) { texts.push_back(name); }
  void operator()(size_t count) { texts.push_back(std::to_string(count)); }
  void operator()(const std::vector<std::string>& names) {
    (*this)(names.size());
    texts.insert(texts.end(), names.begin(), names.end());
  }
  template <class T>
  void operator()(const std::optional<T>& maybe) {
    (*this)(size_t{maybe.has_value()});
    if (maybe) (*this)(*maybe);
  }

  std::vector<std::string> texts;
};

struct Reader {
  const std::string& Next() {
    if (rest.empty()) Refuse();
    return std::exchange(rest, rest.subspan(1)).front();
  }
  size_t Count() {
    const std::string& text = Next();
    size_t count = 0;
    if (std::from_chars(text.data(), text.data() + text.size(), count).ec != std::errc()) Refuse();
    return count;
  }

  void operator()(std::string& name) { name = Next(); }
  void operator()(size_t& count) { count = Count(); }
  void operator()(std::vector<std::string>& names) {
    for (size_t left = Count(); left > 0; --left) names.push_back(Next());
  }
  template <class T>
  void operator()(std::optional<T>& maybe) {
    if (Count() > 0) (*this)(maybe.emplace());
  }

  std::span<const std::string> rest;
};

}  // namespace

std::vector<std::string> PackOptions(CofactorOptions options) {
  Writer writer;
  ForEachOption(options, writer);
  return writer.texts;
}

CofactorOptions UnpackOptions(std::span<const std::string> texts) {
  CofactorOptions options;
  Reader reader{texts};
  ForEachOption(options, reader);
  const bool chooses_folds = options.fold_by || !options.fold_row.empty();
  if (!reader.rest.empty() || options.folds < 1 || options.folds > kMostFolds ||
      chooses_folds != (options.folds > 1)) {
    Refuse();
  }
  return options;
}

}  // namespace ufl::pg

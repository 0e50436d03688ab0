// explain_join. It counts what the inputs' own plans give, so a row that row security or a barrier
// view hides is never seen.

#include <algorithm>
#include <cmath>
#include <deque>
#include <numeric>

#include "core/join/join_walk.h"
#include "pg/backend/lists.h"
#include "pg/backend/progress.h"
#include "pg/query/cofactors/sql/sql_text.h"
#include "pg/query/factorized_source.h"
#include "pg/query/shards/shares.h"
#include "pg/query/shards/sums.h"
#include "pg/query/split/deparse.h"
#include "pg/sql/regression_values.h"

namespace ufl::pg {
namespace {

class CountedSource final : public RowSource {
 public:
  explicit CountedSource(RowSource* source) : source_(source) {}

  void Scan(FunctionRef<void(Batch&)> consume) override {
    rows = 0;
    source_->Scan([&](Batch& batch) {
      if (!batch.is_padding) rows += static_cast<int64_t>(batch.size);
      consume(batch);
    });
  }

  int64_t rows = 0;

 private:
  RowSource* source_;
};

struct JoinedCounter final : JoinVisitor {
  explicit JoinedCounter(size_t nodes) : rows(nodes), stored(nodes) {}

  void Visit(size_t node, Batch& batch, const JoinedRows& joined) override {
    stored[node] += static_cast<double>(joined.rows.size());
    if (!batch.is_padding) rows[node] += static_cast<int64_t>(joined.rows.size());
  }

  std::vector<int64_t> rows;
  std::vector<double> stored;  // With the padding.
};

struct Line {
  std::optional<std::string> input, parent, join_type, keys, variables, read_by;
  std::optional<int64_t> rows_in, rows_joined, join_rows;
  std::optional<double> compression;
  std::optional<std::string> note;
};

std::optional<std::string> Listed(std::span<const std::string> texts, const char* separator) {
  return texts.empty() ? std::nullopt : std::optional(Joined(texts, separator));
}

// The columns that a fit with these options would read. They need not be of types that it takes.
SplitRequest RequestFor(std::span<const std::string> names, const FeatureOptions& options) {
  SplitRequest request;
  if (!options.features && options.exclude.empty() && options.interactions.empty()) {
    request.outputs.resize(names.size());
    std::iota(request.outputs.begin(), request.outputs.end(), 0);
    return request;
  }
  for (Feature feature : ChooseFeatures(names, options).features) {
    for (size_t& column : feature) {
      const size_t position = std::ranges::find(request.outputs, column) - request.outputs.begin();
      if (position == request.outputs.size()) request.outputs.push_back(column);
      column = position;
    }
    if (feature.size() > 1) request.together.push_back(feature);
  }
  return request;
}

class Explainer {
 public:
  // `names` are those of the wanted outputs.
  Explainer(FactorizedSource& source, std::span<const std::string> names)
      : source_(source), split_(source.split()), tree_(source.tree()), names_(names) {}

  [[nodiscard]] std::vector<Line> Explain() {
    const auto placement = Placement::For(source_, MatrixBytes(names_.size(), 1));
    if (placement == nullptr) return Walk();
    const std::vector<Share> shares = DescribeShares(*placement);
    std::vector<Line> lines = placement->tasks().empty() ? Walk() : AddUp(*placement, shares);
    for (const Share& share : shares) {
      lines.push_back({.input = share.name,
                       .parent = split_.inputs[share.input]->name,
                       .join_type = "part",
                       .read_by = share.read_by,
                       .rows_in = share.rows,
                       .join_rows = share.join_rows,
                       .note = share.note});
    }
    return lines;
  }

 private:
  // Which rows of the other inputs join does not add up over shards.
  [[nodiscard]] std::vector<Line> AddUp(const Placement& placement, std::span<const Share> shares) {
    std::vector<double> sizes;
    while (sizes.size() < tree_.size()) sizes.push_back(placement.RowsOf(sizes.size()));
    tree_ = split_.Tree(sizes);
    int64_t facts = 0;
    int64_t joined = 0;
    for (const Share& share : shares) {
      facts = AddCounts(facts, share.rows.value_or(0));
      joined = AddCounts(joined, share.join_rows.value_or(0));
    }
    std::vector<Line> lines;
    for (size_t node = 0; node < tree_.size(); ++node) {
      Line& line = lines.emplace_back(Describe(node));
      const size_t input = tree_[node].input;
      line.rows_in = input == placement.facts() ? facts : placement.CountedRows(input);
      if (input == placement.facts()) line.read_by = "shards";
    }
    lines[0].join_rows = CheckedCount(joined);
    return lines;
  }

  [[nodiscard]] std::vector<Line> Walk() const {
    std::deque<CountedSource> counted;
    std::vector<RowSource*> sources;
    for (RowSource* source : source_.sources()) sources.push_back(&counted.emplace_back(source));
    JoinWalk walk(tree_, sources);
    JoinVisitor nobody;
    JoinedCounter joined(tree_.size());
    walk.Up(nobody);
    walk.Down(joined);

    std::vector<Line> lines;
    double stored_values = 0;
    for (size_t node = 0; node < tree_.size(); ++node) {
      Line& line = lines.emplace_back(Describe(node));
      line.rows_in = counted[tree_[node].input].rows;
      if (!tree_[node].IsFilter()) line.rows_joined = joined.rows[node];
      stored_values += joined.stored[node] * list_length(InputOf(node).values);
    }
    lines[0].join_rows = walk.rows();
    const double flat_values =
        static_cast<double>(walk.rows()) * static_cast<double>(names_.size());
    if (stored_values > 0)
      lines[0].compression = std::round(100 * flat_values / stored_values) / 100;
    return lines;
  }

  [[nodiscard]] const InputQuery& InputOf(size_t node) const {
    return *split_.inputs[tree_[node].input];
  }

  [[nodiscard]] std::string KeyName(size_t node, size_t key) const {
    return InUsersWords(InputOf(node), Nth<Node>(InputOf(node).keys, key));
  }

  [[nodiscard]] Line Describe(size_t node) const {
    constexpr std::array kJoinTypes = {"inner", "left", "semi", "anti"};
    const JoinNode& own = tree_[node];
    Line line{.input = own.name,
              .variables = Listed(Variables(node), ", "),
              .read_by = source_.pages(own.input) != nullptr ? "pages" : "executor"};
    const char* reason = split_.why_whole != nullptr ? split_.why_whole : InputOf(node).reason;
    if (reason != nullptr) line.note = std::string("runs flat: ") + reason;
    if (node == 0) return line;

    std::vector<std::string> keys;
    for (size_t k = 0; k < own.key.size(); ++k)
      keys.push_back(KeyName(own.parent, own.parent_key[k]) + " = " + KeyName(node, own.key[k]));
    line.parent = tree_[own.parent].name;
    line.keys = Listed(keys, " AND ");
    const bool cross = keys.empty() && own.kind == JoinKind::kInner;
    line.join_type = cross ? "cross" : kJoinTypes.at(static_cast<size_t>(own.kind));
    return line;
  }

  // The keys that the node is the first to have, and then its other columns.
  [[nodiscard]] std::vector<std::string> Variables(size_t node) const {
    const InputQuery& input = InputOf(node);
    std::vector<std::string> variables;
    for (int k = 0; k < list_length(input.keys); ++k) {
      const auto is_key = [&](size_t own) {
        return Call([&] { return equal(Nth<Node>(input.keys, own), list_nth(input.keys, k)); });
      };
      if (std::ranges::any_of(tree_[node].key, is_key)) continue;
      const std::string name = KeyName(node, k);
      if (std::ranges::count(variables, name) == 0) variables.push_back(name);
    }
    for (size_t output = 0; output < names_.size(); ++output) {
      const Place place = split_.places[output];
      if (place.input == tree_[node].input &&
          !Call([&] { return list_member(input.keys, Nth<Node>(input.values, place.position)); })) {
        variables.push_back(names_[output]);
      }
    }
    return variables;
  }

  FactorizedSource& source_;
  const Split& split_;
  JoinTree tree_;
  std::span<const std::string> names_;
};

std::vector<Line> ExplainJoin(const std::string& text, const FeatureOptions& options) {
  const ScratchContext scratch;
  const Statement statement = ParseStatement(text);
  std::vector<std::string> names;
  for (const SourceColumn& column : ColumnsOf(statement.query)) names.push_back(column.name);
  const SplitRequest request = RequestFor(names, options);
  std::vector<std::string> wanted;
  for (const size_t output : request.outputs) wanted.push_back(names[output]);

  const Progress progress;
  std::vector<Line> lines;
  ReadOnly([&] {
    WithLeastCaution(statement.query, request, [&](const Split& split) {
      // No value is loaded, and preparing to read one as a number costs nothing.
      FactorizedSource source(statement, split, std::vector(wanted.size(), ValueUse::kNumber));
      lines = Explainer(source, wanted).Explain();
      source.Close();
    });
  });
  return lines;
}

}  // namespace

UFL_SQL_FUNCTION(ufl_qa_explain_join) {
  const Arguments arguments(fcinfo);
  ResultRows rows(fcinfo);
  for (const Line& line :
       ExplainJoin(arguments.Text("source"), ReadCofactorOptions(arguments).features)) {
    rows.Add({line.input, line.parent, line.join_type, line.keys, line.variables, line.read_by,
              line.rows_in, line.rows_joined, line.join_rows, line.compression, line.note});
  }
  return 0;
}

}  // namespace ufl::pg

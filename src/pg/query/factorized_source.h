#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/join/join_tree.h"
#include "pg/query/scan/executor_feed.h"
#include "pg/query/scan/input_reader.h"
#include "pg/query/scan/page_feed.h"
#include "pg/query/split/split.h"
#include "pg/query/statement.h"

namespace ufl::pg {

// A source, split and planned, with a reader for each input: what the engine walks. It lives in
// the current memory context and reads under the active snapshot. This throws, and never longjmps.
class FactorizedSource {
 public:
  // `uses` has one for each wanted output. `plans` are those of the same source in another process.
  FactorizedSource(const Statement& statement, Split split, std::span<const ValueUse> uses,
                   List* plans = NIL);
  // The same source with only a part of one input. The others give the rows that they give there.
  FactorizedSource(FactorizedSource& whole, size_t input, PlannedStmt* part);

  // The root is then no longer streamed: like every other input, it can be scanned again.
  void MakeRootRepeatable();
  // An input's rows, the same in every scan.
  [[nodiscard]] RowFeed& RepeatableFeed(size_t input);
  // After the last scan, unless an error ends the call.
  void Close();

  [[nodiscard]] const Split& split() const { return split_; }
  [[nodiscard]] const JoinTree& tree() const { return tree_; }
  [[nodiscard]] std::span<RowSource* const> sources() const { return sources_; }
  [[nodiscard]] List* plans() const { return plans_; }
  // The planner's, for the input's query.
  [[nodiscard]] const ::Plan& Estimates(size_t input) const;
  // Null for an input that the executor runs.
  [[nodiscard]] PageFeed* pages(size_t input) const { return inputs_[input].pages.get(); }
  [[nodiscard]] std::string LevelText(Place place, uint32_t code) const {
    return inputs_[place.input].reader->LevelText(place.position, code);
  }

 private:
  struct Input {
    std::unique_ptr<PageFeed> pages;
    std::shared_ptr<ExecutorFeed> executor;
    std::unique_ptr<InputReader> reader;
  };

  void AddFeed(PlannedStmt* given);
  void AddReaders();
  void AddReader(size_t input);

  Statement statement_;
  Split split_;
  std::vector<ValueUse> uses_;
  List* plans_ = NIL;
  JoinTree tree_;
  std::vector<ValueCoder> coders_;
  std::vector<Input> inputs_;
  std::vector<RowSource*> sources_;
};

}  // namespace ufl::pg

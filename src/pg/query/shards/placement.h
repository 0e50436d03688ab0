#pragma once

// What runs where. A join distributes over the parts of any one inner input, so the largest that
// lies on shards is "the facts": each shard joins its own parts of it to the whole of every other
// input, and the results add up. Everything here throws, and never longjmps.

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "pg/query/factorized_source.h"
#include "pg/query/shards/questions.h"
#include "pg/query/shards/remote_join.h"
#include "pg/query/shards/shipment.h"

namespace ufl::pg {

// The parts of the facts that one shard works on.
struct ShardTask {
  [[nodiscard]] const Shard& shard() const { return parts.front()->shard; }

  std::vector<Part*> parts;
  // For each input, the query that gives its rows on the shard. Empty where they are shipped.
  std::vector<std::string> queries;
  double fetched_bytes = 0;  // An estimate of what the parts' rows would take.
};

class Placement {
 public:
  // Null if no input reads a shard. `answer_bytes` is about what one shard will send back.
  [[nodiscard]] static std::unique_ptr<Placement> For(FactorizedSource& source,
                                                      double answer_bytes);

  [[nodiscard]] FactorizedSource& source() const { return source_; }
  [[nodiscard]] size_t facts() const { return facts_; }
  [[nodiscard]] const InputParts& PartsOf(size_t input) const { return inputs_[input]; }
  // An estimate.
  [[nodiscard]] double RowsOf(size_t input) const;
  [[nodiscard]] std::span<const ShardTask> tasks() const { return tasks_; }
  [[nodiscard]] const RemoteJoin& join() const { return *join_; }
  // Of an input that some task is shipped.
  [[nodiscard]] const Shipment& ShipmentOf(size_t input) const { return *shipments_[input]; }
  // Of an input that had to be read here.
  [[nodiscard]] std::optional<int64_t> CountedRows(size_t input) const {
    return shipments_[input] ? std::optional(shipments_[input]->rows) : std::nullopt;
  }
  // The parts of the facts that are in no task: this server's own, and then those that it fetches.
  // Neither list is empty.
  [[nodiscard]] std::vector<std::vector<const Part*>> Rest() const;

  // Has each task's shard call `function` on its share of the join, with these outputs, and on the
  // shipments. `arguments` is SQL for those in between.
  [[nodiscard]] std::vector<Answer> Run(const std::string& function, const std::string& outputs,
                                        const std::string& arguments,
                                        FunctionRef<void()> meanwhile) const;

 private:
  Placement(FactorizedSource& source, std::vector<InputParts> inputs);

  void Place(double answer_bytes);
  void FormTasks();
  void FindCopies(size_t input);
  [[nodiscard]] std::string CopyOf(size_t input, const Shard& shard) const;
  [[nodiscard]] std::string WhyNotShipTo(const ShardTask& task, double answer_bytes);
  [[nodiscard]] double GuessShippedBytes(size_t input) const;
  const Shipment& Packed(size_t input);
  void FetchAll(const std::string& why);

  FactorizedSource& source_;
  std::vector<InputParts> inputs_;
  size_t facts_ = 0;
  std::optional<RemoteJoin> join_;
  std::vector<ShardTask> tasks_;
  std::vector<std::optional<Shipment>> shipments_;
};

}  // namespace ufl::pg

// An experiment as independent units of work, which can be shared among threads and ranks, saved, and resumed.
#pragma once

#include "host/runs/scheduler.hpp"

namespace qflip {

// Saved with the tallies. Raise it when a fix changes what a unit computes, and say which in discard_outdated.
// Release 0.2 counts as 0.
inline constexpr Int64 results_revision = 1;

struct Chunk {
  Int64 task = 0;
  Int64 first = 0;
  Int64 count = 0;
};

// Units of one kind, such as the trials of one N.
struct Task {
  Int64 units;
  double unit_cost;             // roughly nanoseconds on one core
  BatchPlan plan;               // for this rank's device
  std::map<Int64, Int64> done;  // from the first of each run of finished units to its end

  void mark_done(Chunk chunk);
  [[nodiscard]] Int64 units_done() const;
};

// Holds an engine, and returns the tallies of a chunk. A long one may report the units that it has got through.
using Worker = std::function<Bytes(Chunk, const std::function<void(double)>& report)>;

class Workload {
 public:
  std::vector<Task> tasks;

  virtual ~Workload() = default;

  // Threads call this side by side, on every rank.
  [[nodiscard]] virtual Worker open(Int64 task) = 0;

  // The leader calls this for one chunk at a time, in any order. The order must not change the outcome.
  virtual void merge(Chunk chunk, std::string_view tallies) = 0;

  // Called before the first round of work and after each. It may raise the tasks' units.
  virtual void plan_round() {}

  // Everything that merge and plan_round change.
  virtual void transfer_tallies(Archive& archive) = 0;

  // Forgets the units, and their tallies, that a build of that results_revision computed differently from this one.
  virtual void discard_outdated(Int64 /*revision*/) {}

  [[nodiscard]] StoredField save();

  // Returns whether any of the saved work was outdated.
  bool restore(StoredField saved);

  [[nodiscard]] double pending_cost() const;

  // One on a GPU, else as many as there are threads, batches and memory for.
  [[nodiscard]] int count_workers(const Executor& executor) const;
};

// Does what is left of the work, and leaves the tallies on every rank. The progress bar must expect pending_cost().
// With a checkpoint, it starts from the saved `stage`, and an interruption returns early with `cut_short` set.
void carry_out(Workload& work, const Executor& executor, const std::string& stage);

}  // namespace qflip

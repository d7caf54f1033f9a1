// A sweep as a workload: a task for each N, whose units are trials.
#pragma once

#include <optional>

#include "host/runs/workload.hpp"

namespace qflip {

inline double share_of_one_pair(int n) { return 2 / (n * (n - 1.0)); }

// Roughly nanoseconds on one core.
double trial_cost(const FlipJob& job);

const FlipEngineType& choose_flip_engine(const Executor& executor, const FlipJob& job);

struct CellProgress {
  Int64 trials = 0;
  bool settled = false;  // it has met the target, and gets no more trials
  CellTally tally;
  std::vector<BinTally> bins;

  void transfer(auto& archive) { archive("trials", trials)("settled", settled)("tally", tally)("bins", bins); }
};

// By about what factor the cell's trials must grow for its standard error to be below the target, or 0 if it is.
double growth_to_target(const FlipJob& job, int d, const CellProgress& cell, double target_se);

// With a target, trials go in rounds, and cells are judged between them. A round's length follows from the tallies
// alone, and the cap can only cut it short, so neither the workers nor a later extension change where a cell stops.
class SweepWork final : public Workload {
 public:
  // Refers to the jobs.
  SweepWork(const Executor& executor, const std::vector<FlipJob>& jobs, const std::vector<BatchPlan>& plans,
            Int64 trials, std::optional<double> target_se);

  [[nodiscard]] const std::vector<CellProgress>& cells(std::size_t job) const { return progress_[job].cells; }

  Worker open(Int64 task) override;
  void merge(Chunk chunk, std::string_view tallies) override;
  void plan_round() override;
  void transfer_tallies(Archive& archive) override;
  void discard_outdated(Int64 revision) override;

 private:
  struct JobProgress {
    Int64 round_end;
    std::vector<CellProgress> cells;

    void transfer(auto& archive) { archive("round_end", round_end)("cells", cells); }
  };

  [[nodiscard]] JobProgress no_progress(const FlipJob& job) const;
  [[nodiscard]] FlipJob unsettled_part(Int64 task) const;
  void update_tasks();

  Executor executor_;
  const std::vector<FlipJob>& jobs_;
  Int64 trials_;
  std::optional<double> target_se_;
  std::vector<JobProgress> progress_;
};

}  // namespace qflip

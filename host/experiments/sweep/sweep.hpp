// Order flips under random projection, over a grid of N and d.
#pragma once

#include "host/experiments/sweep/settings.hpp"
#include "host/runs/executor.hpp"
#include "host/runs/job_size.hpp"
#include "host/statistics.hpp"
#include "kernels/engines.hpp"

namespace qflip {

struct RatioBin {
  int n;
  int d;
  double low;
  double high;
  Uint128 pairs;
  Uint128 flips;
  std::optional<Estimate> flip_rate;  // empty if no pair fell in the bin
  std::optional<double> flip_limit;
};

struct SweepCell {
  int n;
  int d;
  Int64 trials;
  Estimate flip;
  std::optional<double> flip_limit;
  Estimate tied;
  Estimate rel_sq_error;
  Estimate rel_rmse;
  std::optional<Estimate> best_kept;
  Int64 rank_deficient;
  bool short_of_target;  // it reached the cap on trials first

  [[nodiscard]] double ratio() const { return static_cast<double>(d) / n; }
};

struct SweepResult {
  FlipModel model;
  std::vector<SweepCell> cells;  // by N, then d
  std::vector<RatioBin> bins;    // by cell, then bin
};

// With a target for the standard error, this is the most that it could be.
JobSize sweep_size(const SweepSettings& settings);

class Sweep {
 public:
  // Throws an InputError, before any work, if the settings are bad or a job does not fit in memory. On a GPU, it
  // checks a few trials of each engine that it will use against the reference.
  Sweep(const SweepSettings& settings, const Executor& executor);

  // If it is cut short, cells without a trial are left out.
  [[nodiscard]] SweepResult run() const;

  // With a target for the standard error, this is the most that it could take.
  [[nodiscard]] Forecast forecast() const;

  // The N and d of each cell, with the memory of one engine for it.
  [[nodiscard]] std::vector<std::array<Int64, 3>> cells() const;

 private:
  Executor executor_;
  Int64 trials_;
  std::optional<double> target_se_;
  std::vector<FlipJob> jobs_;
  std::vector<BatchPlan> plans_;
};

}  // namespace qflip

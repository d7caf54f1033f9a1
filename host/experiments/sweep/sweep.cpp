#include "host/experiments/sweep/sweep.hpp"

#include <fmt/format.h>

#include "host/experiments/sweep/flip_limit.hpp"
#include "host/experiments/sweep/sweep_work.hpp"
#include "host/runs/forecast.hpp"

namespace qflip {
namespace {

void add_results(const FlipJob& job, const std::vector<CellProgress>& cells, std::optional<double> target_se,
                 SweepResult& result) {
  const FlipModel& model = job.model;
  const double per_pair = share_of_one_pair(job.n);
  for (std::size_t cell = 0; cell < cells.size(); ++cell) {
    const CellTally& tally = cells[cell].tally;
    const Int64 trials = cells[cell].trials;
    if (trials == 0) continue;
    const auto shares = [trials](const Moments& moments) { return estimate_mean(moments, trials, share_unit); };
    auto bin_tally = cells[cell].bins.begin();
    const int d = job.dimensions[cell];
    const double ratio = static_cast<double>(d) / job.n;
    result.cells.push_back({.n = job.n,
                            .d = d,
                            .trials = trials,
                            .flip = estimate_mean(tally.flips, trials, per_pair),
                            .flip_limit = flip_limit(model, ratio),
                            .tied = estimate_mean(tally.tied, trials, per_pair),
                            .rel_sq_error = shares(tally.sq_error),
                            .rel_rmse = shares(tally.root_error),
                            .best_kept = model.actions > 0 ? std::optional(shares(tally.best_kept)) : std::nullopt,
                            .rank_deficient = static_cast<Int64>(tally.rank_deficient.sum),
                            .short_of_target = target_se && growth_to_target(job, d, cells[cell], *target_se) > 0});
    for (int bin = 0; bin < model.ratio_bins; ++bin, ++bin_tally) {
      const double low = static_cast<double>(bin) / model.ratio_bins;
      const double high = (bin + 1.0) / model.ratio_bins;
      result.bins.push_back({job.n, d, low, high, bin_tally->pairs.sum, bin_tally->flips.sum,
                             estimate_ratio(bin_tally->flips, bin_tally->unflipped, bin_tally->pairs, trials),
                             flip_limit_in_bin(model, ratio, low, high)});
    }
  }
}

}  // namespace

JobSize sweep_size(const SweepSettings& settings) {
  JobSize size;
  for (const FlipJob& job : make_jobs(settings)) {
    size.cost += trial_cost(job) * static_cast<double>(settings.trials);
    size.longest_unit = std::max(size.longest_unit, trial_cost(job));
  }
  return size;
}

Sweep::Sweep(const SweepSettings& settings, const Executor& executor)
    : executor_(executor), trials_(settings.trials), target_se_(settings.target_se), jobs_(make_jobs(settings)) {
  const FlipModel& model = settings.model;
  const bool could_sample = model.method == Method::lstsq && model.basis == Basis::gaussian && !model.intercept;
  for (const FlipJob& job : jobs_) {
    plans_.push_back(choose_flip_engine(executor, job).plan(job, divide_up<Int64>(trials_, executor.ranks.count())));
    require_memory(executor, plans_.back().bytes,
                   fmt::format("one trial at N = {}, d = {}", job.n, job.dimensions.back()),
                   could_sample ? "`method` sample has the same distribution, and needs no matrix" : "lower `n`");
  }
  executor.progress.expect(SweepWork(executor, jobs_, plans_, trials_, target_se_).pending_cost());
}

SweepResult Sweep::run() const {
  SweepResult result{.model = jobs_.front().model};
  SweepWork work(executor_, jobs_, plans_, trials_, target_se_);
  carry_out(work, executor_, "sweep");
  for (std::size_t job = 0; job < jobs_.size(); ++job) add_results(jobs_[job], work.cells(job), target_se_, result);
  return result;
}

Forecast Sweep::forecast() const {
  SweepWork work(executor_, jobs_, plans_, trials_, std::nullopt);
  return qflip::forecast(work, executor_);
}

std::vector<std::array<Int64, 3>> Sweep::cells() const {
  std::vector<std::array<Int64, 3>> cells;
  for (std::size_t job = 0; job < jobs_.size(); ++job) {
    for (const int d : jobs_[job].dimensions) cells.push_back({jobs_[job].n, d, plans_[job].bytes});
  }
  return cells;
}

}  // namespace qflip

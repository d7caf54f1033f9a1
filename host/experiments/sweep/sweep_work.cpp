#include "host/experiments/sweep/sweep_work.hpp"

#include <algorithm>

#include "host/runs/self_check.hpp"
#include "host/statistics.hpp"

namespace qflip {
namespace {

// Fewer would judge a cell by a standard error that is itself too uncertain.
constexpr Int64 first_round = 100;

// Release 0.2 tied values within 10⁻⁹ of the largest. That matters to discrete bases where a file's q has gaps so
// small.
bool had_wider_ties(const FlipJob& job) {
  if (!job.model.discrete() || !job.given_q) return false;
  std::vector<double> q = *job.given_q;
  std::ranges::sort(q);
  const auto close = [](double a, double b) { return a < b && b - a < 1e-6; };
  return std::ranges::adjacent_find(q, close) != q.end();
}

}  // namespace

double trial_cost(const FlipJob& job) {
  const double n = job.n;
  const double counting = 4 * std::max(3.0, std::log2(n) - 5);
  double cost =
      static_cast<double>(job.dimensions.size()) * n * (counting + 15 * std::min(n / 40, 1.0 * job.model.ratio_bins));
  if (job.model.method == Method::sample) return cost + n * counting;
  const double widest = job.dimensions.back();
  for (const int d : job.dimensions) cost += 0.7 * n * d;
  return cost + n * widest + widest * widest * (n + widest / 2) / 120;
}

// The trials so far say nothing of an outcome that is rarer than one in all of them, such as a singular basis. One such
// trial would add about 1/(√N·trials) to the standard error, so that must be below the target too.
double growth_to_target(const FlipJob& job, int d, const CellProgress& cell, double target_se) {
  const double se = estimate_mean(cell.tally.flips, cell.trials, share_of_one_pair(job.n)).se.value_or(INFINITY);
  const bool never_flips = d == job.n && !job.model.discrete();
  const double unseen = never_flips ? 0 : 1 / (std::sqrt(job.n) * static_cast<double>(cell.trials));
  if (std::max(se, unseen) < target_se) return 0;
  return std::max(square(se / target_se), unseen / target_se);
}

const FlipEngineType& choose_flip_engine(const Executor& executor, const FlipJob& job) {
  const FlipModel& model = job.model;
  const std::string kind =
      fmt::format("flips {}{}{}{:d}{:d}{:d}", static_cast<int>(model.method), static_cast<int>(model.basis),
                  static_cast<int>(model.q_source), model.intercept, model.ratio_bins > 0, model.actions > 0);
  return choose_engine(executor, kind, executor.device.flip_engines, job, executor.self_checks.flips);
}

SweepWork::SweepWork(const Executor& executor, const std::vector<FlipJob>& jobs, const std::vector<BatchPlan>& plans,
                     Int64 trials, std::optional<double> target_se)
    : executor_(executor), jobs_(jobs), trials_(trials), target_se_(target_se) {
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    progress_.push_back(no_progress(jobs[i]));
    tasks.push_back({.plan = plans[i]});
  }
  update_tasks();
}

SweepWork::JobProgress SweepWork::no_progress(const FlipJob& job) const {
  const CellProgress empty{.bins = std::vector<BinTally>(job.model.ratio_bins)};
  return {target_se_ ? first_round : INT64_MAX, std::vector(job.dimensions.size(), empty)};
}

FlipJob SweepWork::unsettled_part(Int64 task) const {
  FlipJob job = jobs_[task];
  job.dimensions.clear();
  for (std::size_t cell = 0; cell < cells(task).size(); ++cell) {
    if (!cells(task)[cell].settled) job.dimensions.push_back(jobs_[task].dimensions[cell]);
  }
  return job;
}

void SweepWork::update_tasks() {
  for (Int64 task = 0; task < std::ssize(tasks); ++task) {
    tasks[task].units = std::min(progress_[task].round_end, trials_);
    if (const FlipJob job = unsettled_part(task); !job.dimensions.empty()) tasks[task].unit_cost = trial_cost(job);
  }
}

Worker SweepWork::open(Int64 task) {
  const FlipJob job = unsettled_part(task);
  const FlipEngineType& type = choose_flip_engine(executor_, job);
  const BatchPlan plan = tasks[task].plan;
  const bool whole = job.dimensions == jobs_[task].dimensions;
  const std::shared_ptr engine = type.open(job, whole ? plan : type.plan(job, plan.capacity));
  return [engine](Chunk chunk, auto&) {
    FlipTallies tallies = engine->run(chunk.first, chunk.count);
    return pack(tallies.cells, tallies.bins);
  };
}

void SweepWork::merge(Chunk chunk, std::string_view tallies) {
  FlipTallies added;
  unpack(tallies, added.cells, added.bins);
  auto next_cell = added.cells.begin();
  auto next_bin = added.bins.begin();
  for (CellProgress& cell : progress_[chunk.task].cells) {
    if (cell.settled) continue;
    cell.trials += chunk.count;
    cell.tally += *next_cell++;
    for (BinTally& bin : cell.bins) bin += *next_bin++;
  }
}

void SweepWork::plan_round() {
  for (Int64 task = 0; task < std::ssize(tasks); ++task) {
    auto& [round_end, cells] = progress_[task];
    if (tasks[task].units_done() < round_end) continue;
    // The next round is as long as the cell nearest its target needs.
    double growth = INFINITY;
    for (std::size_t k = 0; k < cells.size(); ++k) {
      if (cells[k].settled) continue;
      const double needed = growth_to_target(jobs_[task], jobs_[task].dimensions[k], cells[k], target_se_.value());
      cells[k].settled = needed == 0;
      if (needed > 0) growth = std::min(growth, std::clamp(1.02 * needed, 1.1, 8.0));
    }
    if (growth < INFINITY) round_end = std::llround(static_cast<double>(round_end) * growth);
  }
  update_tasks();
}

void SweepWork::transfer_tallies(Archive& archive) {
  archive("jobs", progress_);
  if (archive.reads()) update_tasks();
}

// Release 0.2 could count wrongly, or stop too soon.
void SweepWork::discard_outdated(Int64 revision) {
  if (revision >= 1) return;
  for (std::size_t task = 0; task < jobs_.size(); ++task) {
    const FlipJob& job = jobs_[task];
    bool is_wrong = had_wider_ties(job);
    for (std::size_t k = 0; k < job.dimensions.size(); ++k) {
      const CellProgress& cell = cells(task)[k];
      is_wrong =
          is_wrong || (target_se_ && cell.settled && growth_to_target(job, job.dimensions[k], cell, *target_se_) > 0);
    }
    if (!is_wrong) continue;
    progress_[task] = no_progress(job);
    tasks[task].done.clear();
  }
  update_tasks();
}

}  // namespace qflip

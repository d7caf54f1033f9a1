#include "host/runs/ledger.hpp"

#include <algorithm>
#include <utility>

namespace qflip {
namespace {

constexpr std::chrono::milliseconds save_interval{1500};

}  // namespace

Ledger::Ledger(Workload& work, const Executor& executor, std::string stage, int workers)
    : work_(work),
      checkpoint_(executor.checkpoint),
      stage_(std::move(stage)),
      workers_(workers),
      pending_cost_(work.pending_cost()),
      next_save_(Clock::now() + save_interval) {
  for (Int64 task = 0; task < std::ssize(work.tasks); ++task) {
    Int64 next = 0;
    const auto add_up_to = [&](Int64 end) {
      if (next < end) pending_.push_back({task, next, end - next});
    };
    for (const auto& [first, end] : work.tasks[task].done) {
      add_up_to(first);
      next = end;
    }
    add_up_to(work.tasks[task].units);
  }
  // The longest units go first, so that short ones are left to even out the end.
  std::ranges::stable_sort(pending_, std::greater{}, [&](Chunk chunk) { return work.tasks[chunk.task].unit_cost; });
}

Chunk Ledger::exchange(const Report& report, std::span<const int> batches) {
  std::unique_lock lock(mutex_);
  if (report.finished.count > 0) {
    work_.merge(report.finished, report.tallies);
    work_.tasks[report.finished.task].mark_done(report.finished);
    unsaved_ = true;
  }
  if (Clock::now() >= next_save_ && unsaved_) {
    next_save_ = Clock::time_point::max();
    lock.unlock();
    save();
    lock.lock();
  }
  return take(report.appetite, batches);
}

Chunk Ledger::take(double appetite, std::span<const int> batches) {
  if (pending_.empty()) return {};
  Chunk& rest = pending_.front();
  const double unit_cost = work_.tasks[rest.task].unit_cost;
  const int batch = batches[rest.task];
  // Chunks shrink near the end, so that the workers finish together.
  const double wanted = std::min(appetite, pending_cost_ / (2 * workers_)) / unit_cost / batch;
  const Chunk chunk{rest.task, rest.first, std::min(rest.count, batch * std::max<Int64>(1, std::llround(wanted)))};
  pending_cost_ -= unit_cost * static_cast<double>(chunk.count);
  rest.first += chunk.count;
  rest.count -= chunk.count;
  if (rest.count == 0) pending_.pop_front();
  return chunk;
}

void Ledger::save() {
  const std::scoped_lock one_at_a_time(saving_);
  const auto start = Clock::now();
  std::unique_lock lock(mutex_);
  if (checkpoint_ == nullptr || !std::exchange(unsaved_, false)) return;
  checkpoint_->stages[stage_] = work_.save();
  lock.unlock();
  checkpoint_->write();
  lock.lock();
  // Saving takes at most a sixtieth of the time, but one stall of the disk must not put it off for long.
  next_save_ = start + std::clamp<Clock::duration>(60 * (Clock::now() - start), save_interval, std::chrono::minutes(1));
}

}  // namespace qflip

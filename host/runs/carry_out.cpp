// Workers ask the leader's ledger for a chunk whenever they are free, so fast devices take more. Those of other ranks
// ask by message, and one more thread of the leader answers them.
#include <atomic>
#include <utility>

#include "host/errors.hpp"
#include "host/interruption.hpp"
#include "host/runs/ledger.hpp"

namespace qflip {
namespace {

constexpr double chunk_seconds = 0.1;

struct Crew {
  int workers = 0;
  std::vector<int> batches;

  void transfer(auto& archive) { archive("workers", workers)("batches", batches); }
};

class Round {
 public:
  Round(Workload& work, const Executor& executor, const std::string& stage)
      : work_(work), executor_(executor), ranks_(executor.ranks), own_{work.count_workers(executor)} {
    for (const Task& task : work.tasks) own_.batches.push_back(task.plan.capacity);
    for (const Bytes& bytes : ranks_.gather(pack(own_))) {
      unpack(bytes, crews_.emplace_back());
      all_workers_ += crews_.back().workers;
    }
    if (ranks_.leads()) ledger_.emplace(work, executor, stage, all_workers_);
  }

  void run() {
    const bool serves = all_workers_ > own_.workers;
    std::exception_ptr unsaved;
    // A launcher may kill the job before the other workers have stopped, so save at the first sign of trouble too.
    const auto stop = [&] {
      stopped_ = true;
      try {
        if (ledger_) ledger_->save();
      } catch (...) {
        unsaved = std::current_exception();
      }
    };
    try {
      run_threads(
          own_.workers + (serves ? 1 : 0), [&](int index) { index < own_.workers ? labour(index) : serve(); }, stop);
    } catch (...) {
      stop();
      std::rethrow_exception(unsaved ? unsaved : std::current_exception());
    }
    if (ledger_) ledger_->save();
  }

 private:
  void throw_if_stopped() const {
    throw_if_interrupted();
    if (stopped_) throw std::runtime_error("another worker failed");
  }

  [[nodiscard]] double cost_of(Int64 task, double units) const { return work_.tasks[task].unit_cost * units; }

  Chunk exchange(Report& report) {
    if (ledger_) return ledger_->exchange(report, own_.batches);
    ranks_.send(0, Ranks::request, pack(report));
    Chunk chunk;
    unpack(ranks_.receive(0, Ranks::first_reply + report.worker, [&] { throw_if_stopped(); }).bytes, chunk);
    return chunk;
  }

  void labour(int index) {
    Report report{.worker = index};
    Worker worker;
    for (Chunk chunk = exchange(report); chunk.count > 0; chunk = exchange(report)) {
      throw_if_stopped();
      if (!worker || chunk.task != report.finished.task) {
        worker = nullptr;  // frees its memory first
        worker = work_.open(chunk.task);
      }
      const auto start = Clock::now();
      const double cost = cost_of(chunk.task, static_cast<double>(chunk.count));
      double unreported = cost;
      report.tallies = worker(chunk, [&](double units) {
        throw_if_stopped();
        if (units == 0) return;  // only a look for an interruption, which any thread may take
        unreported -= cost_of(chunk.task, units);
        executor_.progress.advance(cost_of(chunk.task, units));
      });
      executor_.progress.advance(unreported);
      report.finished = chunk;
      report.appetite = cost * std::min(8.0, chunk_seconds / seconds_since(start));
    }
  }

  void serve() {
    for (int waiting = all_workers_ - own_.workers; waiting > 0;) {
      const Message message = ranks_.receive(any_rank, Ranks::request, [&] { throw_if_stopped(); });
      Report report;
      unpack(message.bytes, report);
      Chunk chunk = ledger_->exchange(report, crews_[message.sender].batches);
      ranks_.send(message.sender, Ranks::first_reply + report.worker, pack(chunk));
      executor_.progress.advance(cost_of(report.finished.task, static_cast<double>(report.finished.count)));
      waiting -= chunk.count == 0 ? 1 : 0;
    }
  }

  Workload& work_;
  const Executor& executor_;
  const Ranks& ranks_;
  Crew own_;
  std::vector<Crew> crews_;  // these three are the leader's
  int all_workers_ = 0;
  std::optional<Ledger> ledger_;
  std::atomic<bool> stopped_ = false;
};

}  // namespace

void carry_out(Workload& work, const Executor& executor, const std::string& stage) {
  const Ranks& ranks = executor.ranks;
  Checkpoint* checkpoint = executor.checkpoint;
  double expected = work.pending_cost();
  if (checkpoint != nullptr && checkpoint->stages.contains(stage) && work.restore(checkpoint->stages.at(stage)))
    executor.progress.warn("some of the saved work is redone, since an earlier version computed it differently");
  for (const Task& task : work.tasks) {
    if (const Int64 reached = task.done.empty() ? 0 : task.done.rbegin()->second; reached > task.units)
      throw InputError("`resume`: the saved run has reached {} trials, so `trials` cannot be fewer", reached);
  }
  try {
    for (;;) {
      if (ranks.leads()) work.plan_round();
      Bytes state = ranks.leads() && ranks.count() > 1 ? pack(work.save()) : Bytes();
      ranks.broadcast(state);
      if (!ranks.leads()) {
        StoredField leaders;
        unpack(state, leaders);
        work.restore(std::move(leaders));
      }
      executor.progress.expect(work.pending_cost() - std::exchange(expected, 0));
      if (work.pending_cost() == 0) return;
      Round(work, executor, stage).run();
    }
  } catch (const Interrupted&) {
    if (checkpoint == nullptr) throw;
    checkpoint->cut_short = true;
  }
}

}  // namespace qflip

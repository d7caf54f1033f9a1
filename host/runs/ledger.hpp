// The leader's account of one round of work: it hands out chunks, takes their tallies in, and saves them.
#pragma once

#include <deque>
#include <span>

#include "host/runs/workload.hpp"

namespace qflip {

// What a worker has just done, if anything, and the cost that it wants next.
struct Report {
  int worker = 0;
  Chunk finished;
  Bytes tallies;
  double appetite = 0;

  void transfer(auto& archive) {
    archive("worker", worker)("finished", finished)("tallies", tallies)("appetite", appetite);
  }
};

// Any thread may call these.
class Ledger {
 public:
  // `workers` counts those of every rank.
  Ledger(Workload& work, const Executor& executor, std::string stage, int workers);

  // The next chunk is whole `batches` (by task) where it can be, and empty if no work is left.
  Chunk exchange(const Report& report, std::span<const int> batches);

  // If anything has come in since the last time.
  void save();

 private:
  Chunk take(double appetite, std::span<const int> batches);

  Workload& work_;
  Checkpoint* checkpoint_;
  std::string stage_;
  int workers_;
  std::deque<Chunk> pending_;
  double pending_cost_;
  bool unsaved_ = false;
  Clock::time_point next_save_;
  std::mutex mutex_;
  std::mutex saving_;
};

}  // namespace qflip

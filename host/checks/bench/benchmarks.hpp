// The workloads of `qflip bench`.
#pragma once

#include <algorithm>

#include "host/checks/doctor/check.hpp"
#include "host/runs/scheduler.hpp"

namespace qflip {

struct Benchmark {
  std::string name;
  std::string unit;  // what the rate counts
  double per_piece;  // units in the smallest piece of work
  Ceiling ceiling;
  double work;  // for each unit: the flops of the textbook method, or the bytes that it must touch
  Check check;  // trial by trial, against a float64 reference

  // Sets up that many pieces, and returns the part to time. That throws if its answer is wrong.
  std::function<std::function<void()>(Int64 pieces, const Executor&)> prepare;
};

std::vector<Benchmark> all_benchmarks(Uint64 seed);

}  // namespace qflip

// The memory and the threads that an executor gives an experiment.
#pragma once

#include <functional>
#include <string>

#include "host/runs/checkpoint.hpp"
#include "host/runs/cores.hpp"
#include "host/runs/executor.hpp"
#include "host/runs/progress.hpp"
#include "host/runs/ranks.hpp"
#include "kernels/device.hpp"

namespace qflip {

// Each runs a small case like the job, and throws std::runtime_error if the engine gets it wrong.
struct SelfChecks {
  void (*flips)(const FlipEngineType&, const FlipJob&);
  void (*fits)(const FitEngineType&, const FitJob&);
  void (*learners)(const LearnEngineType&, const LearnJob&);
  void (*descents)(const LandscapeEngineType&, const LandscapeJob&);
};

// This rank's share of the device's free memory, less a margin.
Int64 usable_memory(const Executor& executor);

// If not even one engine of that size fits, throws an InputError that gives `job`, its need and the `advice`.
void require_memory(const Executor& executor, Int64 bytes, const std::string& job, const std::string& advice);

// Runs body(0) … body(count − 1) on that many threads, the caller's among them. An exception goes to `on_failure`
// at once, which must make the others stop; the first is rethrown when they have.
void run_threads(int count, const std::function<void(int)>& body, const std::function<void()>& on_failure);

void for_each_in_parallel(int threads, Int64 count, const std::function<void(Int64)>& body);

}  // namespace qflip

// An engine is one way to run a job. A device lists its engines for each kind of job, and the general one comes last.
#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "kernels/portable.hpp"

namespace qflip {

// How many problems an engine holds at once, and the memory that takes.
struct BatchPlan {
  int capacity = 0;
  Int64 bytes = 0;
};

inline constexpr const char* general_engine = "general";

template <class Job, class Engine, class Plan = BatchPlan>
struct EngineType {
  std::string name;

  // Whether its results are right for the job, and if so, whether it should be faster than the engines after it.
  std::function<bool(const Job&)> suits = [](const Job&) { return true; };
  std::function<bool(const Job&)> favoured = [](const Job&) { return true; };

  // Jobs with the same instance run the same compiled kernels, so one self-check serves them all.
  std::function<std::string(const Job&)> instance = [](const Job&) { return std::string(); };

  // The size that runs best for that many trials or learners. It is a single one, and may exceed the device's free
  // memory, if nothing more fits.
  std::function<Plan(const Job&, Int64)> plan;

  // A job of fits, learners or descents must outlive its engine.
  std::function<std::unique_ptr<Engine>(const Job&, Plan)> open;
};

// The first that suits the job and is favoured for it.
template <class Job, class Engine, class Plan>
const EngineType<Job, Engine, Plan>& favourite(const std::vector<EngineType<Job, Engine, Plan>>& engines,
                                               const Job& job) {
  return *std::find_if(engines.begin(), engines.end() - 1,
                       [&](const auto& engine) { return engine.suits(job) && engine.favoured(job); });
}

// The float64 multiply-adds that a modest GPU does in a tenth of a second. A display's watchdog allows two seconds.
inline constexpr Int64 launch_work = 20'000'000'000;

// The largest batch, of at most `most` problems, whose bytes(capacity) are within the back end's budget.
template <class Backend, class Bytes>
BatchPlan plan_batch(Backend& backend, Int64 most, Bytes bytes) {
  backend.make_current();
  for (int capacity = static_cast<int>(larger<Int64>(1, most));; capacity -= divide_up(capacity, 4)) {
    const Int64 needed = bytes(capacity);
    if (needed <= backend.batch_budget() || capacity == 1) return {capacity, needed};
  }
}

// An engine that is Pipeline(backend, job, capacity, dry_run), with at most most(job) problems in a batch.
template <class Pipeline, class Job, class Engine, class Backend, class Most>
EngineType<Job, Engine> pipeline_engine(Backend& backend, const std::string& name, Most most) {
  return {.name = name,
          .plan =
              [&backend, most](const Job& job, Int64 problems) {
                return plan_batch(backend, smaller<Int64>(problems, most(job)), [&](int capacity) {
                  return Pipeline(backend, job, capacity, /*dry_run=*/true).bytes();
                });
              },
          .open =
              [&backend](const Job& job, BatchPlan plan) {
                backend.make_current();
                return std::make_unique<Pipeline>(backend, job, plan.capacity);
              }};
}

}  // namespace qflip

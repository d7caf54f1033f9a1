// Chooses a job's engine. On a GPU, that engine must first get a small case right.
#pragma once

#include <fmt/format.h>

#include "host/runs/scheduler.hpp"

namespace qflip {

// check(engine, job) throws std::runtime_error on a mismatch, and runs once for each `kind` of job and each instance of
// an engine. A fast engine that fails gives way to the general one, with a warning. If that fails too, this throws.
template <class Type, class Job, class Verify>
const Type& choose_engine(const Executor& executor, const std::string& kind, const std::vector<Type>& engines,
                          const Job& job, Verify check) {
  Device& device = executor.device;
  const std::scoped_lock lock(device.history.mutex);
  const auto problem_with = [&](const Type& engine) -> const std::string& {
    const std::string key = fmt::format("{}/{}/{}", kind, engine.name, engine.instance(job));
    if (device.history.problems.contains(key)) return device.history.problems[key];
    std::string problem;
    try {
      if (device.info().is_gpu) check(engine, job);
    } catch (const std::runtime_error& error) {
      problem = error.what();
    }
    if (!problem.empty() && &engine != &engines.back()) {
      executor.progress.warn(fmt::format("the {} engine failed its self-check ({}), so the general one takes its place",
                                         engine.name, problem));
    }
    return device.history.problems[key] = problem;
  };
  const Type* chosen = &favourite(engines, job);
  // A fast engine may need more memory, which matters only where a single trial all but fills a card.
  const bool fits = !device.info().is_gpu || chosen->plan(job, 1).bytes <= usable_memory(executor);
  if (!fits || !problem_with(*chosen).empty()) chosen = &engines.back();
  if (const std::string& problem = problem_with(*chosen); !problem.empty()) {
    throw std::runtime_error(
        fmt::format("{} failed its self-check, so nothing was run ({}). Run `qflip doctor`, or use `device` cpu",
                    device.info().name, problem));
  }
  device.history.used.insert(chosen->name);
  return *chosen;
}

}  // namespace qflip

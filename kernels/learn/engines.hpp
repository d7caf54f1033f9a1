// Plans and opens the learning pipeline as an engine.
#pragma once

#include "kernels/device.hpp"
#include "kernels/learn/pipeline.hpp"

namespace qflip {

template <class Backend>
Int64 wave_bytes(Backend& backend, const LearnJob& job, WavePlan plan) {
  return LearnPipeline<Backend>(backend, job, plan, /*dry_run=*/true).bytes();
}

// `other_bytes` is what an engine needs beside the pipeline.
template <class Backend>
WavePlan plan_wave(Backend& backend, const LearnJob& job, Int64 most, Int64 other_bytes = 0) {
  backend.make_current();
  most = smaller<Int64>(most, Backend::most_samples);
  if (is_least_squares(job.algorithm) && Backend::has_watchdog) {
    const Int64 size = Int64{job.features.blocks()} * job.features.columns;
    const Int64 solves = launch_work / square(size) / size;
    most = smaller(most, std::clamp<Int64>(solves, 1, Backend::most_solves));
  }
  WavePlan plan{.settings =
                    static_cast<int>(std::min<Int64>({std::ssize(job.settings), most, Backend::most_settings}))};
  plan.agents = static_cast<int>(larger<Int64>(1, smaller(job.agents, most / plan.settings)));
  const Int64 budget = backend.wave_budget();
  const auto bytes = [&] { return wave_bytes(backend, job, plan) + other_bytes; };
  for (plan.bytes = bytes(); plan.bytes > budget && plan.agents * plan.settings > 1; plan.bytes = bytes()) {
    int& shrinking = plan.agents > 1 ? plan.agents : plan.settings;
    shrinking -= divide_up(shrinking, 4);
  }
  return plan;
}

template <class Backend>
LearnEngineType learn_engine(Backend& backend, const std::string& name, const FastSteps& fast_steps = nullptr) {
  return {.name = name,
          .plan = [&backend](const LearnJob& job, Int64 most) { return plan_wave(backend, job, most); },
          .open =
              [&backend, fast_steps](const LearnJob& job, WavePlan plan) {
                backend.make_current();
                return std::make_unique<LearnPipeline<Backend>>(backend, job, plan, /*dry_run=*/false, fast_steps);
              }};
}

}  // namespace qflip

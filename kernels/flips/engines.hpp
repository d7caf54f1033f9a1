// The general engine for flips: one cell at a time, with every fit's error measured in float64.
#pragma once

#include "kernels/flips/least_squares.hpp"
#include "kernels/flips/pipeline.hpp"
#include "kernels/flips/sampler.hpp"
#include "kernels/flips/solved_trials.hpp"

namespace qflip {

template <class Backend>
FlipEngineType general_flip_engine(Backend& backend) {
  FlipEngineType type{general_engine};
  type.instance = [](const FlipJob& job) { return sorts_q(job.n) ? "sorted" : "short"; };
  return flip_engine(backend, type, [](const FlipSetup<Backend>& setup) -> std::unique_ptr<Trials> {
    if (!setup.job.solves()) return std::make_unique<SampledTrials<Backend>>(setup);
    return std::make_unique<SolvedTrials<Backend>>(setup, std::make_unique<LeastSquares<Backend>>(setup, Strategy{}),
                                                   std::make_unique<SortingCounter<Backend>>(setup));
  });
}

}  // namespace qflip

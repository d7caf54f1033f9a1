// The engines for random weighted fits.
#pragma once

#include "kernels/device.hpp"
#include "kernels/fits/resident.hpp"

namespace qflip {

// As many as a library can index, and as keep the solver's launch short.
template <class Backend>
Int64 most_fits(const FitJob& job) {
  const Int64 indexable = INT32_MAX / (Int64{job.stride() + job.columns + 8} * (job.columns + 8));
  const Int64 brief = launch_work / square<Int64>(job.columns) / (job.columns + job.stride());
  return std::min<Int64>({Backend::most_solves, indexable, brief});
}

// The host goes through each batch of fits, so there is no gain in a long one.
template <class Backend>
FitEngineType general_fit_engine(Backend& backend) {
  return pipeline_engine<FitPipeline<Backend>, FitJob, FitEngine>(
      backend, general_engine, [](const FitJob& job) { return smaller<Int64>(most_fits<Backend>(job), 2048); });
}

template <bool EvaluatesPolicies, class Backend>
FitEngineType resident_fit_engine(Backend& backend) {
  const auto most = [](const FitJob& job) {
    // Comparing two actions takes about a dozen operations, and following an edge three.
    const Int64 measuring = Int64{job.first_pair.back()} * (job.most_actions() + 4) * 6;
    const Int64 evaluating = job.dynamics.starts.empty() ? 0 : 3 * most_policy_updates;
    return smaller(most_fits<Backend>(job), launch_work / larger(measuring, evaluating));
  };
  FitEngineType type =
      pipeline_engine<ResidentFits<Backend, EvaluatesPolicies>, FitJob, FitEngine>(backend, "resident", most);
  type.suits = [](const FitJob& job) { return job.most_actions() <= most_masked_actions; };
  return type;
}

}  // namespace qflip

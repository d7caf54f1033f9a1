// The engines for random weighted fits.
#pragma once

#include "kernels/device.hpp"
#include "kernels/fits/pipeline.hpp"

namespace qflip {

// The host goes through each batch of fits, so there is no gain in a long one.
template <class Backend>
FitEngineType general_fit_engine(Backend& backend) {
  return pipeline_engine<FitPipeline<Backend>, FitJob, FitEngine>(backend, general_engine, [](const FitJob& job) {
    const Int64 indexable = INT32_MAX / (Int64{job.stride() + job.columns + 8} * (job.columns + 8));
    const Int64 brief = launch_work / square<Int64>(job.columns) / (job.columns + job.stride());
    return std::min<Int64>({Backend::most_solves, 2048, indexable, brief});
  });
}

}  // namespace qflip

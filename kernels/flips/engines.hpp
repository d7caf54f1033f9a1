// The general engine for flips.
#pragma once

#include "kernels/device.hpp"
#include "kernels/flips/pipeline.hpp"

namespace qflip {

template <class Backend>
FlipEngineType general_flip_engine(Backend& backend) {
  return pipeline_engine<FlipPipeline<Backend>, FlipJob, FlipEngine>(backend, general_engine, [](const FlipJob& job) {
    const bool solves = job.model.method == Method::lstsq;
    Int64 most = solves ? Backend::most_solves : Backend::most_samples;
    // Libraries index a batch with 32-bit integers.
    most =
        smaller(most, INT32_MAX / (BasisBatch::storage(job.n, solves ? job.dimensions.back() : 1) + 4 * random_tile));
    // A histogram takes far longer than its memory suggests, and one launch must stay short.
    if (job.model.ratio_bins > 0)
      most = smaller(most, Int64{4'000'000'000} / job.n / smaller(job.n, 40 * job.model.ratio_bins));
    return most;
  });
}

}  // namespace qflip

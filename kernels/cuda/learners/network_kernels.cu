#include "kernels/cuda/learners/network_space.cuh"

namespace qflip::cuda {

std::optional<LaneKernel> network_kernel(const LearnJob& job, int lanes) {
  using enum Algorithm;
  const int width = job.features.kind == FeatureKind::dense ? job.features.stride() : 0;
  const Int64 bytes = network_shared_bytes(width, job.rules.hidden);
  if (keeps_traces(job) || job.dynamics.most_actions > 32 || bytes > 64 << 10) return {};
  return kernel_for_rule<td, mc, q>(job, [&]<Algorithm A, class Real>(AlgorithmConstant<A>, Real) {
    return LaneKernel{learn_network<A, Real>, width, lanes, static_cast<int>(bytes)};
  });
}

}  // namespace qflip::cuda

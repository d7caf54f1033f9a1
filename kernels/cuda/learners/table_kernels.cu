#include "kernels/cuda/learners/table_space.cuh"

namespace qflip::cuda {

std::optional<LaneKernel> table_kernel(const LearnJob& job, int lanes) {
  using enum Algorithm;
  if (job.features.kind != FeatureKind::tabular || keeps_traces(job)) return {};
  const int actions = job.dynamics.most_actions;
  if (lanes == 4 && actions <= 12) {
    return kernel_for_rule<td, q, sarsa, expected_sarsa>(job, []<Algorithm A, class Real>(AlgorithmConstant<A>, Real) {
      return LaneKernel{learn_table<A, Real, 4, 3>};
    });
  }
  if (lanes == 32 && actions <= 32) {
    return kernel_for_rule<q, sarsa, expected_sarsa>(job, []<Algorithm A, class Real>(AlgorithmConstant<A>, Real) {
      return LaneKernel{learn_table<A, Real, 32, 1>};
    });
  }
  return {};
}

}  // namespace qflip::cuda

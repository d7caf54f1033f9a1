#include "kernels/cuda/learners/dense_space.cuh"

namespace qflip::cuda {
namespace {

// Only TD has an instance of its own for λ = 0.
template <int Lanes, int Each, Algorithm... Listed>
std::optional<LaneKernel> dense_instance(const LearnJob& job) {
  return kernel_for_rule<Listed...>(job, [&]<Algorithm A, class Real>(AlgorithmConstant<A>, Real) {
    if constexpr (A == Algorithm::td) {
      if (!keeps_traces(job)) return LaneKernel{learn_dense<A, Real, Lanes, Each, false>, Lanes * Each};
    }
    return LaneKernel{learn_dense<A, Real, Lanes, Each, rule_has<A, Trait::lambda>>, Lanes * Each};
  });
}

}  // namespace

std::optional<LaneKernel> dense_kernel(const LearnJob& job, int lanes) {
  using enum Algorithm;
  const FeatureTable& features = job.features;
  if (features.kind != FeatureKind::dense || features.copies > 0 || job.dynamics.most_actions > 32) return {};
  if (features.columns <= 4 * lanes) {
    return lanes == 8 ? dense_instance<8, 4, td>(job)
                      : dense_instance<32, 4, td, mc, residual, true_online, gtd2, tdc, tdrc, etd, q, sarsa>(job);
  }
  if (features.columns <= 16 * lanes)
    return lanes == 8 ? dense_instance<8, 16, td>(job) : dense_instance<32, 16, td>(job);
  return {};
}

}  // namespace qflip::cuda

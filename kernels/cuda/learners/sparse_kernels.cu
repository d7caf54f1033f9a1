#include "kernels/cuda/learners/sparse_space.cuh"

namespace qflip::cuda {
namespace {

// Whether each row has at most that many features, in ascending order. Two lanes must not share a weight.
bool has_short_rows(const FeatureTable& features, int most) {
  if (features.kind != FeatureKind::sparse) return features.kind == FeatureKind::tabular;
  for (int row = 0; row < features.rows; ++row) {
    const auto first = features.column.begin() + features.first_entry[row];
    const auto end = features.column.begin() + features.first_entry[row + 1];
    if (end - first > most || std::adjacent_find(first, end, std::greater_equal<>()) != end) return false;
  }
  return true;
}

}  // namespace

std::optional<LaneKernel> sparse_kernel(const LearnJob& job, int lanes) {
  using enum Algorithm;
  if (job.dynamics.most_actions > 32 || !has_short_rows(job.features, lanes)) return {};
  if (lanes == 8) {
    return kernel_for_rule<td, mc, true_online, etd>(
        job, []<Algorithm A, class Real>(AlgorithmConstant<A>, Real) { return LaneKernel{learn_sparse<A, Real, 8>}; });
  }
  return kernel_for_rule<td, q, sarsa>(
      job, []<Algorithm A, class Real>(AlgorithmConstant<A>, Real) { return LaneKernel{learn_sparse<A, Real, 32>}; });
}

}  // namespace qflip::cuda

// Which tuned kernel runs a job of learners. Each family is compiled on its own, and for some of the rules only, since
// every instance costs build time for every architecture.
#pragma once

#include <optional>
#include <string>

#include "kernels/learn/layout.hpp"
#include "kernels/learn/learner.hpp"
#include "kernels/learn/precision.hpp"

namespace qflip::cuda {

// The argument of every such kernel.
struct LaneJob {
  LearnView view;
  Stretch stretch;
  bool tabular;
  bool traced;             // some setting has λ > 0
  const void* dense_rows;  // the features in the kernel's precision, padded with zeros to its width
};

// Small, so that a thousand learners reach every multiprocessor.
inline constexpr int learner_block_threads = 64;

struct LaneKernel {
  void (*function)(LaneJob);
  int dense_width = 0;  // 0 if it reads no dense features
  int threads = learner_block_threads;
  int shared_bytes = 0;
};

// Each is empty if the job is beyond the family, at that many lanes to a learner.
std::optional<LaneKernel> table_kernel(const LearnJob& job, int lanes);
std::optional<LaneKernel> dense_kernel(const LearnJob& job, int lanes);
std::optional<LaneKernel> sparse_kernel(const LearnJob& job, int lanes);
std::optional<LaneKernel> network_kernel(const LearnJob& job, int lanes);

// Returns choose(AlgorithmConstant<A>{}, Real{}) if the job's rule A is one of those listed.
template <Algorithm... Listed, class Choose>
std::optional<LaneKernel> kernel_for_rule(const LearnJob& job, Choose choose) {
  std::optional<LaneKernel> kernel;
  const auto try_rule = [&]<Algorithm A>(AlgorithmConstant<A> rule) {
    if (job.algorithm != A) return;
    if constexpr (!Rule<A>::shrinks_second) {
      if (may_use_floats(job)) kernel = choose(rule, float{});
    }
    if (!kernel) kernel = choose(rule, double{});
  };
  (try_rule(AlgorithmConstant<Listed>{}), ...);
  return kernel;
}

}  // namespace qflip::cuda

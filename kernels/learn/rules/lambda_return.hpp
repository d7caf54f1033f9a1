// The offline λ-return. When an episode is over, the targets come from the weights as they are, and then each of its
// steps is updated in turn.
#pragma once

#include "kernels/learn/rules/true_online.hpp"

namespace qflip {

// No episode is stored. The true online update gives just that result if its returns end in values that stay frozen for
// the episode (van Hasselt and Sutton, 2015). So Second holds the learner's weights, and Weights what they will become.
template <>
struct Rule<Algorithm::lambda_return> : RuleDefaults {
  using Estimate = Second;
  static constexpr SecondWeights second = SecondWeights::start_as_copy;
  static constexpr bool trace_holds_step = true;

  // After a short episode it is quicker to copy only the weights of the states visited.
  static int memory(const LearnJob& job) {
    return job.features.kind == FeatureKind::dense ? 0 : job.features.columns / 32;
  }

  template <class Space>
  static QFLIP_KERNEL auto learn(Space& space, const Step<Space>& step) {
    const auto error =
        lengthen_returns(space, step, space.value(Second{}, step.here), space.value(Second{}, step.next));
    const Int64 earlier_steps = space.now().episode_steps;
    const bool is_short = earlier_steps < space.job().memory_size;
    if (is_short) space.remember(static_cast<int>(earlier_steps), step.experience);
    if (!step.is_last) return error;
    space.clear_trace();
    if (!is_short) space.copy(Second{}, Weights{});
    for (int k = 0; is_short && k <= earlier_steps; ++k)
      space.copy(Second{}, Weights{}, space.site_of(space.recall(k).state));
    return error;
  }
};

}  // namespace qflip

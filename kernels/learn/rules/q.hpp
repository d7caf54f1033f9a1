// Q-learning (Sabes's Eq. 3 and 6): δ = cost + γ·min Q(s′, ·) − Q(s, a), and w += αδz. With λ it is Watkins's Q(λ),
// whose trace starts afresh at each action that is not greedy.
#pragma once

#include "kernels/learn/rules/rule.hpp"

namespace qflip {

template <>
struct Rule<Algorithm::q> : RuleDefaults {
  template <class Space>
  static QFLIP_KERNEL auto learn(Space& space, const Step<Space>& step) {
    space.cut_trace_unless_greedy(step);
    const auto future = step.ends ? 0 : space.least(Target{}, step.experience.next);
    const auto error = step.cost + step.discount * future - space.value(Weights{}, step.here);
    space.extend_trace(step.here, 1, 1);
    space.follow_trace(error);
    return error;
  }
};

}  // namespace qflip

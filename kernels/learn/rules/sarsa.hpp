// SARSA(λ): δ = cost + γQ(s′, a′) − Q(s, a), where a′ is the action that follows, and w += αδz.
#pragma once

#include "kernels/learn/rules/rule.hpp"

namespace qflip {

template <>
struct Rule<Algorithm::sarsa> : RuleDefaults {
  template <class Space>
  static QFLIP_KERNEL auto learn(Space& space, const Step<Space>& step) {
    const auto future = step.ends ? 0 : space.choose_next(step.experience.next);
    const auto error = step.cost + step.discount * future - space.value(Weights{}, step.here);
    space.extend_trace(step.here, 1, 1);
    space.follow_trace(error);
    return error;
  }
};

}  // namespace qflip

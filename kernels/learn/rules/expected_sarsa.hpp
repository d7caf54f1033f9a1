// Expected SARSA: w += α(cost + γ·E[Q(s′, a′)] − Q(s, a))x, with the mean taken under the policy that acts.
#pragma once

#include "kernels/learn/rules/rule.hpp"

namespace qflip {

template <>
struct Rule<Algorithm::expected_sarsa> : RuleDefaults {
  template <class Space>
  static QFLIP_KERNEL auto learn(Space& space, const Step<Space>& step) {
    const auto future = step.ends ? 0 : space.expected(step.experience.next);
    const auto error = step.cost + step.discount * future - space.value(Weights{}, step.here);
    space.descend(Weights{}, error, step.here);
    return error;
  }
};

}  // namespace qflip

// The residual gradient of Q-learning (Sabes's Eq. 9): w += αδ(x − γx′), where x′ is the next state's greedy action's.
#pragma once

#include "kernels/learn/rules/rule.hpp"

namespace qflip {

template <>
struct Rule<Algorithm::residual_q> : RuleDefaults {
  template <class Space>
  static QFLIP_KERNEL auto learn(Space& space, const Step<Space>& step) {
    auto next = step.here;
    if (!step.ends) {
      const RandomStream tie_breaks(space.job().rules.seed, Purpose::lookahead, space.agent());
      next = space.greedy(Weights{}, step.experience.next, tie_breaks[space.now().steps][0]);
    }
    const auto error = step.cost + step.discount * space.value(Weights{}, next) - space.value(Weights{}, step.here);
    if (!step.ends) space.descend(Weights{}, -step.discount * error, next);
    space.descend(Weights{}, error, step.here);
    return error;
  }
};

}  // namespace qflip

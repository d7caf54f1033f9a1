// True online TD(λ) (van Seijen and Sutton, 2014). It gives the weights of the online λ-return, at the cost of TD(λ).
#pragma once

#include "kernels/learn/rules/rule.hpp"

namespace qflip {

// Each state of the episode so far has been moved toward a return that ended in `old_value`, this state's value as it
// then seemed. This makes those returns a step longer, so that they end in `next_value`:
//   z ← γλz + α(1 − γλ·zᵀx)x,   w += (cost + γ·next_value − old_value)·z + α(old_value − V)x.
// The trace holds α, which keeps the result exact while α decays. At an episode's start old_value cancels.
template <class Space, class Real>
QFLIP_KERNEL Real lengthen_returns(Space& space, const Step<Space>& step, Real old_value, Real next_value) {
  const Real value = space.value(Weights{}, step.here);
  const Real error = step.cost + step.discount * next_value - old_value;
  space.extend_trace(step.here, space.step_size(step.here) * (1 - space.overlap(step.here)), 1);
  space.add_trace(error);
  space.descend(Weights{}, old_value - value, step.here);
  return error;
}

template <>
struct Rule<Algorithm::true_online> : RuleDefaults {
  static constexpr bool trace_holds_step = true;

  template <class Space>
  static QFLIP_KERNEL auto learn(Space& space, const Step<Space>& step) {
    const auto old_value = space.old_value;
    space.old_value = space.value(Weights{}, step.next);
    return lengthen_returns(space, step, old_value, space.old_value);
  }
};

}  // namespace qflip

// The gradient TD rules, which are stable off the policy. Second weights h learn to predict the TD error:
//   z ← ρ(γλz + x),   h += ηα(δz − (hᵀx)x).
// GTD2 and TDC are from Sutton and others (2009), and TDRC from Ghiassian and others (2020).
#pragma once

#include "kernels/learn/rules/rule.hpp"

namespace qflip {

template <bool FollowsTdError, bool Regularises>
struct GradientTd : RuleDefaults {
  static constexpr SecondWeights second = SecondWeights::start_at_zero;
  static constexpr bool shrinks_second = Regularises;

  template <class Space>
  static QFLIP_KERNEL auto learn(Space& space, const Step<Space>& step) {
    const auto error = space.td_error(step);
    const auto predicted = space.value(Second{}, step.here);
    space.extend_trace(step.here, 1, step.rho);
    const auto correction = step.discount * (1 - space.lambda()) * space.value(Second{}, Trace{});

    if constexpr (Regularises) space.shrink(Second{}, 1 - space.eta() * space.step_size(step.here));
    space.descend(Second{}, space.eta() * error, Trace{});
    space.descend(Second{}, -space.eta() * predicted, step.here);

    if constexpr (FollowsTdError) {
      space.follow_trace(error);
    } else {
      space.fade_trace();
      space.descend(Weights{}, step.rho * predicted, step.here);
    }
    space.descend(Weights{}, -correction, step.next);
    return error;
  }
};

// w += α(ρ(hᵀx)x − γ(1 − λ)(hᵀz)x′)
template <>
struct Rule<Algorithm::gtd2> : GradientTd<false, false> {};

// w += α(δz − γ(1 − λ)(hᵀz)x′)
template <>
struct Rule<Algorithm::tdc> : GradientTd<true, false> {};

// TDC, with h also losing ηα·h.
template <>
struct Rule<Algorithm::tdrc> : GradientTd<true, true> {};

}  // namespace qflip

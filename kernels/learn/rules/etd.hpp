// Emphatic TD(λ) (Sutton, Mahmood and White, 2016), with equal interest in every state:
//   F ← ρ_before·γF + 1,   z ← ρ(γλz + (λ + (1 − λ)F)x),   w += αδz.
#pragma once

#include "kernels/learn/rules/rule.hpp"

namespace qflip {

template <>
struct Rule<Algorithm::etd> : RuleDefaults {
  struct Notes {
    double inherited;  // ργF of the step before
  };

  template <class Space>
  static QFLIP_KERNEL auto learn(Space& space, const Step<Space>& step) {
    const auto follow_on = static_cast<typename Space::Scalar>(space.notes.inherited) + 1;
    space.notes.inherited = step.rho * step.discount * follow_on;
    const auto error = space.td_error(step);
    space.extend_trace(step.here, space.lambda() + (1 - space.lambda()) * follow_on, step.rho);
    space.follow_trace(error);
    return error;
  }
};

}  // namespace qflip

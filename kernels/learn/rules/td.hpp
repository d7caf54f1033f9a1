// TD(λ): z ← ρ(γλz + x), and w += αδz.
#pragma once

#include "kernels/learn/rules/rule.hpp"

namespace qflip {

template <>
struct Rule<Algorithm::td> : RuleDefaults {
  template <class Space>
  static QFLIP_KERNEL auto learn(Space& space, const Step<Space>& step) {
    const auto error = space.td_error(step);
    space.extend_trace(step.here, 1, step.rho);
    space.follow_trace(error);
    return error;
  }
};

}  // namespace qflip

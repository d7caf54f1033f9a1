// The residual gradient (Baird, 1995), from one sample of the next state: w += αρδ(x − γx′).
#pragma once

#include "kernels/learn/rules/rule.hpp"

namespace qflip {

template <>
struct Rule<Algorithm::residual> : RuleDefaults {
  template <class Space>
  static QFLIP_KERNEL auto learn(Space& space, const Step<Space>& step) {
    const auto error = step.rho * space.td_error(step);
    space.descend(Weights{}, error, step.here);
    space.descend(Weights{}, -step.discount * error, step.next);
    return error;
  }
};

}  // namespace qflip

// Regression on the true values: w += α(V^π − V)x. It shows what sampling the states alone costs.
#pragma once

#include "kernels/learn/rules/rule.hpp"

namespace qflip {

template <>
struct Rule<Algorithm::true_value> : RuleDefaults {
  template <class Space>
  static QFLIP_KERNEL auto learn(Space& space, const Step<Space>& step) {
    const auto truth = static_cast<typename Space::Scalar>(space.job().true_values[step.experience.state]);
    const auto error = truth - space.value(Weights{}, step.here);
    space.descend(Weights{}, error, step.here);
    return error;
  }
};

}  // namespace qflip

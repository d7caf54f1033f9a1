// What the batch rules share: a step only stores its transition. They learn in a refit (kernels/learn/refit.hpp), each
// of whose iterations solves Aw = b. For that a rule gives add_equations(fit, group), for a group of equal transitions,
// and matrix_changes, which says whether A depends on the weights.
#pragma once

#include "kernels/learn/rules/rule.hpp"

namespace qflip {

struct BatchRule : RuleDefaults {
  template <class Space>
  static QFLIP_KERNEL double learn(Space& space, const Step<Space>& step) {
    space.remember(static_cast<int>(space.now().steps % space.job().memory_size), step.experience);
    return 0;
  }
};

}  // namespace qflip

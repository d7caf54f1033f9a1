// Least-squares policy iteration (Lagoudakis and Parr, 2003). An iteration evaluates the greedy policy by LSTD:
// A = Σ x(x − γx′)ᵀ and b = Σ x·cost, where x′ is the mean over the next state's greedy actions.
#pragma once

#include "kernels/learn/rules/batch.hpp"

namespace qflip {

template <>
struct Rule<Algorithm::lspi> : BatchRule {
  static constexpr bool matrix_changes = true;

  template <class Fit, class Group>
  static QFLIP_KERNEL void add_equations(Fit& fit, const Group& group) {
    fit.add_to_matrix(group.here, group.count, group.here);
    fit.add_to_right_side(group.here, group.total_cost);
    if (group.ends) return;
    fit.for_each_greedy(group.next, [&](Site next, double share) {
      fit.add_to_matrix(group.here, -fit.gamma() * group.count * share, next);
    });
  }
};

}  // namespace qflip

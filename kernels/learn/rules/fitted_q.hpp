// Fitted Q-iteration (Ernst, Geurts and Wehenkel, 2005). An iteration regresses on the targets that the last one gives:
// A = Σ xxᵀ and b = Σ x·(cost + γ·min Q(s′, ·)).
#pragma once

#include "kernels/learn/rules/batch.hpp"

namespace qflip {

template <>
struct Rule<Algorithm::fitted_q> : BatchRule {
  static constexpr bool matrix_changes = false;

  template <class Fit, class Group>
  static QFLIP_KERNEL void add_equations(Fit& fit, const Group& group) {
    fit.add_to_matrix(group.here, group.count, group.here);
    const double future = group.ends ? 0 : fit.least(group.next);
    fit.add_to_right_side(group.here, group.total_cost + fit.gamma() * group.count * future);
  }
};

}  // namespace qflip

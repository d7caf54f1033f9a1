// LSTD(λ) adds up A = Σ z(x − γx′)ᵀ and b = Σ z·cost, with z ← ρ(γλz + x). Its weights solve Aw = b. The recursive form
// also keeps A⁻¹ and w current. Both run on a LeastSquaresSpace, and report no error, since sums cannot diverge.
#pragma once

#include "kernels/learn/rules/rule.hpp"

namespace qflip {

template <bool Recursive>
struct LeastSquaresTd : RuleDefaults {
  static constexpr bool keeps_inverse = Recursive;

  template <class Space>
  static QFLIP_KERNEL double learn(Space& space, const Step<Space>& step) {
    space.extend_trace(step.here, step.rho);
    space.add_equation(step);
    if constexpr (Recursive) space.update_inverse(step);
    space.fade_trace();
    return 0;
  }
};

template <>
struct Rule<Algorithm::lstd> : LeastSquaresTd<false> {};

template <>
struct Rule<Algorithm::rlstd> : LeastSquaresTd<true> {};

}  // namespace qflip

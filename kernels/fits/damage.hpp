// What a fit does to one state's decision. The host and the kernels both measure it with this code.
//
// Each value has its own error, and so is an interval. Two values tie if their intervals overlap.
#pragma once

#include "kernels/portable.hpp"

// With a track's nine actions unrolled, g++ gives a state to each SIMD lane. nvcc unrolls unasked.
#ifdef __CUDACC__
#define QFLIP_UNROLL_ACTIONS
#else
#define QFLIP_UNROLL_ACTIONS _Pragma("GCC unroll 9")
#endif

namespace qflip {

// The Q-values of one state, as costs.
struct ActionIntervals {
  const double* values;
  const double* errors;
  Int64 step = 1;  // from one action's entry to the next

  [[nodiscard]] QFLIP_HOST_DEVICE double value(int action) const { return values[action * step]; }
  [[nodiscard]] QFLIP_HOST_DEVICE double low(int action) const { return value(action) - errors[action * step]; }
  [[nodiscard]] QFLIP_HOST_DEVICE double high(int action) const { return value(action) + errors[action * step]; }

  // An action is greedy if no other is surely better, which is if its low end does not exceed this.
  [[nodiscard]] QFLIP_HOST_DEVICE double greedy_cutoff(int actions) const {
    double cutoff = INFINITY;
    QFLIP_UNROLL_ACTIONS
    for (int action = 0; action < actions; ++action) cutoff = smaller(cutoff, high(action));
    return cutoff;
  }
};

// Of one state, or the weighted sum over all of them.
struct StateDamage {
  double sq_error;
  double flip;  // shares of the state's pairs of actions
  double tied;
  double changed;  // these three are means over the fit's greedy actions
  double regret_over;
  double regret;
};

// The squared error is of values multiplied by `unit`. There is at least one action.
QFLIP_HOST_DEVICE StateDamage state_damage(int actions, ActionIntervals table, ActionIntervals fit, double unit,
                                           double regret_threshold) {
  double sq_error = 0;
  double best = INFINITY;
  double flips = 0;
  double ties = 0;
  QFLIP_UNROLL_ACTIONS
  for (int i = 0; i < actions; ++i) {
    sq_error += square((fit.value(i) - table.value(i)) * unit);
    best = smaller(best, table.value(i));
    QFLIP_UNROLL_ACTIONS
    for (int j = 0; j < i; ++j) {
      // A gap is positive if the two intervals lie apart in that order. Combining gaps takes no branch.
      const double rise = table.low(i) - table.high(j);
      const double fall = table.low(j) - table.high(i);
      const double fit_rise = fit.low(i) - fit.high(j);
      const double fit_fall = fit.low(j) - fit.high(i);
      flips += static_cast<double>(larger(smaller(rise, fit_fall), smaller(fall, fit_rise)) > 0);
      ties += larger(fit_rise, fit_fall) > 0 ? 0.0 : static_cast<double>(larger(rise, fall) > 0);
    }
  }
  const double table_cutoff = table.greedy_cutoff(actions);
  const double fit_cutoff = fit.greedy_cutoff(actions);
  double greedy = 0;
  double changed = 0;
  double regret_over = 0;
  double regret = 0;
  QFLIP_UNROLL_ACTIONS
  for (int i = 0; i < actions; ++i) {
    const double chosen = fit.low(i) > fit_cutoff ? 0.0 : 1.0;
    const double sure_loss = table.low(i) - table_cutoff;
    const double wrong = sure_loss > 0 ? chosen : 0.0;
    // Decimals are rounded on reading, and 0.8 − 0.5 must not count as more than 0.3.
    const double rounding = regret_threshold > 0 ? 0x1p-51 * larger(std::abs(table.value(i)), std::abs(best)) : 0.0;
    greedy += chosen;
    changed += wrong;
    regret_over += sure_loss > regret_threshold + rounding ? chosen : 0.0;
    regret += wrong * (table.value(i) - best);
  }
  const double per_pair = 1 / larger(1.0, actions * (actions - 1.0) / 2);
  return {sq_error, flips * per_pair, ties * per_pair, changed / greedy, regret_over / greedy, regret / greedy};
}

}  // namespace qflip

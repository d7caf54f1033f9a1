// A fit of a Q-table, and how far rounding may have moved it.
//
// The weight w of a feature φ has the error u·|w| + noise/‖φ‖. Here u is rounding_share, and noise = u·‖q‖ + ‖errors of
// q‖ over the pairs that overlapping features link to φ: no other value enters that weight's arithmetic. Norms are
// weighted. A fitted value's error is Σ |φ|·(error of w), so where the features are tiny, tiny differences still count.
#pragma once

#include "host/experiments/project/target.hpp"

namespace qflip {

struct Fit {
  std::vector<double> q;       // by pair
  std::vector<double> errors;  // by pair
  int rank = 0;
};

// The usual bound on the rounding of a sum over all pairs, with a floor for small tables.
inline double rounding_share(const Mdp& mdp) { return larger(mdp.pairs(), 1024) * 0x1p-52; }

// Adds up the noise of some pairs. The squares of any doubles fit in a long double.
class NoiseSum {
 public:
  void add(const QTable& table, int state, int pair) {
    sq_values_ += table.weights[state] * square<long double>(table.q[pair]);
    sq_errors_ += table.weights[state] * square<long double>(table.errors[pair]);
  }

  [[nodiscard]] double value(const Mdp& mdp) const {
    return static_cast<double>(rounding_share(mdp) * std::sqrt(sq_values_) + std::sqrt(sq_errors_));
  }

 private:
  long double sq_values_ = 0;
  long double sq_errors_ = 0;
};

}  // namespace qflip

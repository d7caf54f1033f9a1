// V* and Q*.
#pragma once

#include "host/model/exact/policy.hpp"

namespace qflip {

class OptimalValues {
 public:
  // Throws an InputError if the start has no finite value, a loop gains without limit, or a value overflows. Refers to
  // the MDP.
  explicit OptimalValues(const Mdp& mdp);

  // As costs. Infinite in a dead end.
  [[nodiscard]] double value(int state) const { return values_[state]; }
  [[nodiscard]] double start_value() const { return values_[mdp_.restart()]; }
  [[nodiscard]] double q(int pair) const;
  // The same, but an MDP file's optimal actions all get their state's value, so that rounding does not part them.
  [[nodiscard]] double tied_q(int pair) const;
  [[nodiscard]] double largest_finite_q() const;

  // Splits evenly among the optimal actions. Refers to this object.
  [[nodiscard]] Policy policy() const;

  // An optimal policy, as a pair for each state; negative where the state is terminal.
  [[nodiscard]] std::vector<int> one_pair_each() const;

 private:
  bool iterate_on_track();
  void solve_graph();
  void find_optimal_pairs(int state, double track_error, std::vector<Choice>& choices) const;
  [[nodiscard]] bool loses_nothing(const Policy& policy) const;

  const Mdp& mdp_;
  std::vector<double> values_;
  // From policy iteration. Value iteration on a track leaves them empty, and gives a bound on its error.
  std::vector<int> best_;
  std::vector<bool> ties_;
  double track_error_ = 0;
};

}  // namespace qflip

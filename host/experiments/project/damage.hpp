// What a fit does to a table's decisions.
#pragma once

#include "host/experiments/project/fit.hpp"
#include "host/model/exact/policy.hpp"
#include "kernels/fits/job.hpp"

namespace qflip {

enum class Measure : std::uint8_t {
  rel_sq_error,
  rel_rmse,
  flip,
  tied,
  changed,
  regret_over,
  all_kept,
  never_finish,
  may_not_finish
};
inline constexpr int measure_count = 9;

struct Damage {
  std::array<double, measure_count> shares{};
  double regret = 0;
  double policy_value = 0;

  double& operator[](Measure measure) { return shares[static_cast<int>(measure)]; }
};

// Throws an InputError if the table is zero wherever it has weight.
TableScale scale_of(const Mdp& mdp, const QTable& table);

// Of a table's or a fit's values at one state.
template <class Values>
ActionIntervals intervals_at(const Mdp& mdp, const Values& values, int state) {
  return {values.q.data() + mdp.first_pair[state], values.errors.data() + mdp.first_pair[state]};
}

// The state's first pair that no other surely beats.
int first_greedy_pair(const Mdp& mdp, ActionIntervals values, int state);

// Of the policy that splits evenly among the pairs that are listed for a state. Nothing, if the MDP has no start
// states.
PolicyOutcome evaluate_even_policy(const Mdp& mdp, const Policy& list_pairs);

// Refers to the MDP and the table.
class DamageMeter {
 public:
  DamageMeter(const Mdp& mdp, const QTable& table, double regret_threshold)
      : mdp_(mdp), table_(table), regret_threshold_(regret_threshold), scale_(scale_of(mdp, table)) {}

  [[nodiscard]] StateDamage at_state(int state, const Fit& fit) const;

  // Also evaluates the fitted policy, if the MDP has start states.
  [[nodiscard]] Damage measure(const Fit& fit) const;

  // From the weighted sum over the states.
  [[nodiscard]] Damage summarise(const StateDamage& sum, const PolicyOutcome& policy) const;

 private:
  const Mdp& mdp_;
  const QTable& table_;
  double regret_threshold_;
  TableScale scale_;
};

}  // namespace qflip

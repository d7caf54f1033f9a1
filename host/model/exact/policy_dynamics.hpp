// An MDP as an engine takes it to evaluate policies.
#pragma once

#include "host/model/mdp/mdp.hpp"
#include "kernels/fits/job.hpp"

namespace qflip {

inline FitDynamics policy_dynamics_of(const Mdp& mdp) {
  FitDynamics dynamics{.gamma = mdp.gamma, .starts = mdp.starts, .first_outcome = {0}};
  for (std::size_t k = 0; k < mdp.starts.size(); ++k) dynamics.start_probabilities.push_back(mdp.start_probability(k));
  for (int pair = 0; pair < mdp.pairs(); ++pair) {
    mdp.for_each_outcome(pair, [&](double chance, int next, double) { dynamics.outcomes.push_back({chance, next}); });
    dynamics.first_outcome.push_back(static_cast<int>(dynamics.outcomes.size()));
    dynamics.costs.push_back(mdp.expected_cost(pair));
  }
  return dynamics;
}

}  // namespace qflip

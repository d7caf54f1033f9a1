// The policy that is evaluated, the one that acts, and what they make of an MDP. No rule or feature changes any of it.
#pragma once

#include <memory>

#include "host/experiments/learn/settings.hpp"
#include "host/model/exact/chain.hpp"
#include "host/model/exact/optimal.hpp"

namespace qflip {

// The share of random actions in control.
inline constexpr double usual_epsilon = 0.1;

struct Policies {
  // Refers to the MDP. Throws an InputError if the behaviour does not cover the target, or a true value is infinite.
  Policies(const Mdp& mdp, const LearnSettings& settings);

  std::shared_ptr<const OptimalValues> optimal;  // if either policy needs them
  Policy target;                                 // for control, the ε-greedy optimal one
  Policy behaviour;                              // empty on policy
  Chain acting;
  Chain::Visits visits;              // of that chain
  std::optional<Chain> off_policy;   // the target's chain, from every state that the behaviour reaches
  std::vector<double> state_shares;  // μ, by state
  std::vector<double> true_values;   // by state, in evaluation
  double start_value = 0;            // of the target, or in control the optimal one
  double typical_cost = 0;           // the root mean square of a step's, over the states that a learner may meet
  double largest_ratio = 1;          // of ρ
  double mean_sq_ratio = 1;          // under μ

  [[nodiscard]] const Chain& evaluated() const { return off_policy ? *off_policy : acting; }

  // μ, by node of that chain.
  [[nodiscard]] std::vector<double> evaluated_shares() const;

  // Whether the states that are visited in the long run form one closed class.
  [[nodiscard]] bool one_walk_covers() const;
};

// An action of the behaviour, with ρ = π(a|s)/b(a|s).
struct WeightedChoice {
  Choice choice;
  double ratio;
};

// Throws an InputError if the target may take an action there that the behaviour never does.
std::vector<WeightedChoice> weigh_choices(const Mdp& mdp, const Policy& target, const Policy& behaviour, int state);

}  // namespace qflip

// Turns an MDP and settings into a job for the engine, with the exact answers that its learners are measured against.
#pragma once

#include <memory>

#include "host/experiments/learn/settings.hpp"
#include "host/model/exact/optimal.hpp"

namespace qflip {

struct LearnProblem {
  // Refers to the MDP. Throws an InputError if the settings are bad, or the true values are infinite.
  LearnProblem(const Mdp& environment, const LearnSettings& asked);

  const Mdp& mdp;
  LearnSettings settings;
  LearnJob job;
  std::unique_ptr<OptimalValues> optimal;    // unless another policy is evaluated
  Policy policy;                             // the one evaluated; for control, the ε-greedy optimal one
  std::vector<Probe> targets;                // every visited state or pair, with its share of μ and its true value
  std::vector<double> state_shares;          // μ, by state
  double start_value = 0;                    // of the evaluated policy, or the optimal one
  double value_scale = 0;                    // the true values' root mean square under μ
  bool steps_for_unweighted_states = false;  // the default α is set by a state that μ does not weight
  bool needs_restarts = false;               // one endless episode would see only some of the states that μ weights
  int feature_count = 0;
  std::vector<int> kept_columns;  // the user's features that the job's columns are, if it has only some

  // Empty for a network, or if the features are too many for exact answers.
  std::optional<int> rank;
  std::optional<double> rmse_best;
  std::vector<double> rmse_fixed_point;  // by LearnerSetting::fixed_point

  [[nodiscard]] bool controls() const { return learns_control(settings.algorithm); }
  [[nodiscard]] bool evaluates_greedy() const { return controls() && settings.greedy_agents != 0; }
  [[nodiscard]] bool controls_table_without_traces() const;

  // The first this many learners have their greedy policies evaluated there.
  [[nodiscard]] Int64 greedy_agents_at(int point) const;
};

}  // namespace qflip

// Turns an MDP and settings into a job for the engine, with the exact answers that its learners are measured against.
#pragma once

#include <memory>

#include "host/experiments/learn/settings.hpp"
#include "host/model/exact/optimal.hpp"

namespace qflip {

struct Policies;
struct BestFits;

// What the problems of one comparison need not each work out. They may differ only in their rules and features.
struct SharedAnswers {
  std::shared_ptr<const Policies> policies;
  std::shared_ptr<const BestFits> fits;  // of the latest features
};

// What the model says of one setting.
struct ExactOutcome {
  int fixed_point = -1;               // which of the problem's, if any
  std::optional<double> growth_rate;  // in linear evaluation: positive if the expected update is unstable
  // With weight_curves and a constant step: where the expected update leads, by point.
  std::vector<double> expected_weights;  // then by column of the features
  std::vector<double> expected_rmse;
};

struct LearnProblem {
  // Refers to the MDP. Throws an InputError if the settings are bad, or the true values are infinite.
  LearnProblem(const Mdp& environment, const LearnSettings& asked);
  LearnProblem(const Mdp& environment, const LearnSettings& asked, SharedAnswers& shared);

  const Mdp& mdp;
  LearnSettings settings;
  LearnJob job;
  std::shared_ptr<const OptimalValues> optimal;  // unless other policies are evaluated and act
  Policy policy;                                 // the one evaluated; for control, the ε-greedy optimal one
  std::vector<Probe> targets;                    // every visited state or pair, with its share of μ and its true value
  Int64 visited = 0;                             // how many those are
  std::vector<double> state_shares;              // μ, by state
  double start_value = 0;                        // of the evaluated policy, or the optimal one
  double value_scale = 0;                        // the true values' root mean square under μ
  bool off_policy = false;
  bool can_end = false;                      // whether the MDP has an end
  bool steps_for_unweighted_states = false;  // the default α is set by a state that μ does not weight
  bool needs_restarts = false;               // one endless episode would see only some of the states that μ weights
  std::string features_label;
  int feature_count = 0;
  std::vector<int> kept_columns;             // the user's features that the job's columns are, if it has only some
  std::optional<FeatureTable> all_features;  // the user's, if the job's are a selection
  std::vector<ExactOutcome> exact;           // by setting

  // Empty for a network, or if the features are too many for exact answers. Errors have the reported weighting.
  std::optional<double> rmse_start;
  std::optional<int> rank;
  std::optional<double> rmse_best;
  double misfit = 0;                              // the error of the best fit under μ
  std::vector<double> best_fit;                   // by target
  std::vector<std::vector<double>> fixed_points;  // each by target
  std::vector<double> rmse_fixed_point;           // of each

  [[nodiscard]] bool controls() const { return learns_control(settings.algorithm); }
  [[nodiscard]] bool evaluates_greedy() const { return controls() && settings.greedy_agents != 0; }
  [[nodiscard]] bool controls_table_without_traces() const;
  [[nodiscard]] const FeatureTable& given_features() const { return all_features ? *all_features : job.features; }

  // The first this many learners have their greedy policies evaluated at that one of the job's points.
  [[nodiscard]] Int64 greedy_agents_at(int point) const;

  // The clock readings of the results. A network's job also has one at 0, for the error of its random first weights.
  [[nodiscard]] std::span<const Int64> points() const { return std::span(job.points).subspan(job.points[0] == 0); }

  // Roughly, of all that grows with the MDP.
  [[nodiscard]] Int64 bytes() const;

  // Frees that. What is left serves the tables of curves and weights.
  void lighten();
};

}  // namespace qflip

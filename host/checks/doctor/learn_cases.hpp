// Small jobs of learners, made up at random. They need no MDP, since an engine and its reference only have to agree.
#pragma once

#include <string>

#include "kernels/learn/job.hpp"

namespace qflip {

struct FeatureShape {
  FeatureKind kind = FeatureKind::tabular;
  int columns = 9;     // unless it is a table
  int ones = 0;        // sparse: if not 0, every row is this many ones, as in tile coding
  bool pairs = false;  // in control: a row for each pair, and not a copy of the weights for each action
};

struct LearnCase {
  Algorithm algorithm = Algorithm::td;
  FeatureShape features;
  LearnerRules rules = {.gamma = 0.9, .epsilon = 0.3, .counts_steps = true};
  std::vector<LearnerSetting> settings = {{.alpha = 0.1}, {.alpha = 0.03}};
  Int64 agents = 2;
  Int64 length = 30;  // in steps or episodes
  int states = 11;
  int most_actions = 4;
  double ending = 0.1;  // about the chance that a step ends the episode
  double ridge = 0.01;
  bool off_policy = false;
  bool uneven_starts = false;
  bool skips_actions = false;
  bool has_first_weights = false;

  // Options that the rule does not take are left out. Rows of features are at most about 1 long.
  [[nodiscard]] LearnJob job() const;
};

// For messages.
std::string describe(const FeatureShape& features);

// The same rule, kind of features and options, on a problem that takes milliseconds.
LearnCase small_case_like(const LearnJob& job);

// Between them, they take each option that the rule has on each kind of features, if `thorough`, and else on some
// kinds.
std::vector<LearnCase> cases_of(Algorithm algorithm, bool thorough);

// Traces fade and are dropped, returns are read ahead again, and scaled vectors are rescaled.
std::vector<LearnCase> long_learning_cases(bool thorough);

// On both sides of each size at which a GPU changes its engine or its kernel, in both precisions.
std::vector<LearnCase> cases_at_engine_limits();

}  // namespace qflip

// One learner of a job, run by the textbook's version of its rule.
#pragma once

#include "kernels/learn/job.hpp"

namespace qflip {

// At the job's last point.
struct ReferenceLearner {
  std::vector<double> weights;  // in the host's order
  std::vector<double> values;   // at the probes
  double rmspbe = NAN;
  LearnerScore score{};
};

// Throws if the rule has no reference.
ReferenceLearner reference_learner(const LearnJob& job, int setting, Int64 agent);

// The start value of the greedy policy of those weights, under the job's policy_dynamics with a discount of 0.9 or
// less.
double reference_greedy_value(const LearnJob& job, const std::vector<double>& weights);

}  // namespace qflip

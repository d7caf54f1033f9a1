// The step size, and how fast it falls, where the user gives none.
#pragma once

#include "host/experiments/learn/policies.hpp"
#include "host/experiments/learn/problem.hpp"

namespace qflip {

// A step then corrects at most a fixed share of its error. `largest_sq_norm` is that of the visited features.
// One step serves all of the problem's settings, which are listed by now.
double default_alpha(const LearnProblem& problem, const Policies& policies, double largest_sq_norm);

struct StepDecay {
  double tau;
  bool by_episode = false;
};

// A falling step averages noise away, but is slower to get near the values at all. This weighs the two by the model.
// The problem has its settings and its best fit by now.
StepDecay default_decay(const LearnProblem& problem, const Policies& policies);

}  // namespace qflip

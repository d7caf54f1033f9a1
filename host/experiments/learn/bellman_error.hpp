// The projected Bellman error ‖Π(TV − V)‖ under μ, as a linear function of a learner's weights.
#pragma once

#include "host/experiments/learn/problem.hpp"
#include "host/model/exact/fixed_point.hpp"
#include "host/model/exact/projection.hpp"

namespace qflip {

// Gives it to the job, for as many of its agents as can be measured without slowing the run.
void add_bellman_error(const FixedPoints& chain, const Projection& projection, LearnProblem& problem);

}  // namespace qflip

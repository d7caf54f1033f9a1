#pragma once

#include "host/experiments/learn/problem.hpp"
#include "host/model/exact/chain.hpp"

namespace qflip {

// Finds the projection and the fixed points, and uses them to lighten the job: fewer probes, and for LSTD no dependent
// features. `shares` is μ, by node.
void add_linear_answers(const Chain& chain, const std::vector<double>& shares, LearnProblem& problem);

}  // namespace qflip

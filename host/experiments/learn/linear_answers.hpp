#pragma once

#include "host/experiments/learn/problem.hpp"

namespace qflip {

// Finds the best fit, the fixed points and whether they are stable. It then uses them to lighten the job: fewer probes,
// and for least squares no dependent features. `shared` has the policies by now.
void add_linear_answers(SharedAnswers& shared, LearnProblem& problem);

}  // namespace qflip

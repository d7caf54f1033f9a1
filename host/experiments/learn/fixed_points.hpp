// Where each setting of a problem converges, and whether it gets there.
#pragma once

#include "host/experiments/learn/policies.hpp"
#include "host/experiments/learn/problem.hpp"
#include "host/model/exact/fixed_point.hpp"
#include "host/model/exact/projection.hpp"

namespace qflip {

// Whether the answers for a table need it as a dense basis.
bool table_needs_basis(const LearnProblem& problem);

// Fills in the problem's fixed_points and exact outcomes. The projection is under μ.
void add_evaluation_fixed_points(const Policies& policies, const FixedPoints& chain, const Projection& projection,
                                 LearnProblem& problem);

// Only a table has one. With features, control may have none, or several.
void add_control_fixed_point(LearnProblem& problem);

}  // namespace qflip

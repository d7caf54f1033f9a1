// Alias tables from which a learner draws each step in constant time.
#pragma once

#include "host/experiments/learn/policies.hpp"
#include "kernels/learn/job.hpp"

namespace qflip {

// A row for each state, with the acting policy's choice folded in. Off policy, the choice has rows of its own too.
Dynamics dynamics_of_policies(const Mdp& mdp, const Policies& policies);

// A row for each pair.
Dynamics dynamics_of_pairs(const Mdp& mdp);

}  // namespace qflip

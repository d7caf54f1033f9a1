// Alias tables from which a learner draws each step in constant time.
#pragma once

#include "host/model/exact/chain.hpp"
#include "kernels/learn/job.hpp"

namespace qflip {

// A row for each state, with the policy's choice folded in. `shares` is μ, by node.
Dynamics dynamics_of_chain(const Mdp& mdp, const Chain& chain, const std::vector<double>& shares);

// A row for each pair.
Dynamics dynamics_of_pairs(const Mdp& mdp);

}  // namespace qflip

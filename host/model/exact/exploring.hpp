// The best that an agent can do if a share of its actions must be random. Tabular SARSA converges to these values.
#pragma once

#include <optional>

#include "host/model/exact/optimal.hpp"

namespace qflip {

// Q of the best ε-greedy policy, by pair, as costs. Empty if exploring makes the start's value infinite.
std::optional<std::vector<double>> best_exploring_q(const Mdp& mdp, const OptimalValues& optimal, double epsilon);

}  // namespace qflip

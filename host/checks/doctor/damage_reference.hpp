// The damage of a fit, straight from its definitions. It shares no code with the kernels.
#pragma once

#include "host/experiments/project/damage.hpp"

namespace qflip {

Damage reference_damage(const Mdp& mdp, const QTable& table, const Fit& fit, double regret_threshold);

}  // namespace qflip

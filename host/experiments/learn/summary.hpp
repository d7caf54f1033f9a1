// What `learn` prints.
#pragma once

#include "host/experiments/learn/standings.hpp"

namespace qflip {

// The settings that would run.
std::string list_contenders(const std::vector<Contender>& contenders);

// Those whose expected update is unstable, or could not be checked. It is known before any learner has run.
std::string describe_stability(const std::vector<Contender>& contenders);

std::string summarise_learning(const Standings& standings);

}  // namespace qflip

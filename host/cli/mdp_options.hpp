// The options that the commands on MDPs share.
#pragma once

#include "host/cli/options.hpp"
#include "host/experiments/learn/settings.hpp"
#include "host/model/mdp/environment.hpp"

namespace qflip {

std::vector<OptionSpec> environment_options();
Mdp read_environment(const Options& options);

// How a learner steps and explores, and for how long.
std::vector<OptionSpec> learner_options();
LearnSettings read_learner(const Options& options);

}  // namespace qflip

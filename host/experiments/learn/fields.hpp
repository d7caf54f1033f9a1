// The fields of `learn`, each beside the member of LearnSettings that it sets.
#pragma once

#include "host/experiments/learn/settings.hpp"
#include "host/runs/options.hpp"

namespace qflip {

// How a learner steps and explores, and for how long. `project` has these too.
const std::vector<Member<LearnSettings>>& learner_members();

// All of them.
const std::vector<Member<LearnSettings>>& learn_members();

LearnSettings read_learner(const Options& options, const std::vector<Member<LearnSettings>>& members);

}  // namespace qflip

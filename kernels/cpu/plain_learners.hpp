// TD(0), Q-learning and SARSA(0) with no options. Their steps are short chains of dependent loads, so several learners
// take each step in turns, and the processor overlaps them.
#pragma once

#include "kernels/learn/learner.hpp"

namespace qflip::cpu {

bool has_plain_learners(const LearnJob& job);

// As advance_learners does, for such a job. Returns false, having done nothing, if the wave's learners keep traces.
bool advance_plain_learners(const LearnJob& job, const LearnView& view, Wave wave, Int64 target, int budget,
                            Uint64* unfinished);

}  // namespace qflip::cpu

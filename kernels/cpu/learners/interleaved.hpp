// One-step rules with no further option. Their steps are short chains of dependent loads, so several learners take each
// step in turns, and the processor overlaps them.
#pragma once

#include "kernels/learn/learner.hpp"

namespace qflip::cpu {

bool can_interleave(const LearnJob& job);

// As advance_learners does, for such a job. A wave that keeps traces goes to advance_on_tiles, which may decline it.
bool advance_interleaved(const LearnJob& job, const LearnView& view, Stretch stretch);

}  // namespace qflip::cpu

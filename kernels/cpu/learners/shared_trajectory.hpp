// In evaluation an agent's trajectory does not depend on what it learns. So settings that differ only in α and η take
// each step together, one in each lane of a register, and share its draws and its feature loads.
#pragma once

#include "kernels/cpu/learners/setting_lanes.hpp"
#include "kernels/learn/learner.hpp"

namespace qflip::cpu {

bool can_share_trajectories(const LearnJob& job);
bool gains_by_sharing_trajectories(const LearnJob& job);

// As advance_learners does, for such a job. A learner's result does not depend on which others are in its wave.
bool advance_on_shared_trajectories(const LearnJob& job, const LearnView& view, Stretch stretch);

}  // namespace qflip::cpu

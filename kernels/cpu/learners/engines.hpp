// The CPU's engines for learners.
#pragma once

#include "kernels/device.hpp"

namespace qflip::cpu {

std::vector<LearnEngineType> all_learn_engines();

}  // namespace qflip::cpu

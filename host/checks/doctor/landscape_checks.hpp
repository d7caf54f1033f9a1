// Checks that each descent ends at a local minimum of E₂, as computed the obvious way.
#pragma once

#include "host/checks/doctor/check.hpp"

namespace qflip {

std::vector<Check> landscape_checks(bool thorough);

// The self-check, which takes milliseconds.
void try_landscape_engine(const LandscapeEngineType& type, const LandscapeJob& job);

}  // namespace qflip

// Checks the fit engines trial by trial: the fits against the column-scaled SVD, and their damage and their policies'
// values against the definitions.
#pragma once

#include "host/checks/doctor/check.hpp"

namespace qflip {

std::vector<Check> fit_checks(bool thorough);

// Runs every kernel that the engine has for any job, in milliseconds. Throws on a mismatch.
void verify_fit_engine(const FitEngineType& engine);

inline void try_fit_engine(const FitEngineType& engine, const FitJob& /*job*/) { verify_fit_engine(engine); }

// The same, for each engine of a device.
Check quick_fit_check();

}  // namespace qflip

// Checks the flip engine trial by trial: its draws bit for bit, its fits to 1e-8, and its counts exactly.
#pragma once

#include "host/checks/doctor/check.hpp"

namespace qflip {

// These throw on a mismatch, and return the largest relative error of a fit. The second tries every engine that suits.
double verify_flips(const FlipEngineType& type, const FlipJob& job, Int64 first_trial, int trials);
double verify_flips(Device& device, const FlipJob& job, Int64 first_trial, int trials);

struct FlipCase {
  std::string name;
  std::vector<FlipJob> jobs;
};

// `thorough` adds larger problems and more trials.
std::vector<FlipCase> flip_cases(bool thorough);
std::vector<Check> flip_checks(bool thorough);

// The self-check. It takes milliseconds, and runs the kernels that this job will run.
void try_flip_engine(const FlipEngineType& type, const FlipJob& job);

}  // namespace qflip

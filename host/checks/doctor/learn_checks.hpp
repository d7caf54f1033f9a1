// Checks the learning engine learner by learner, against the textbook's rules on the same random numbers.
#pragma once

#include "host/checks/doctor/check.hpp"
#include "kernels/learn/job.hpp"

namespace qflip {

// These throw on a mismatch. The second tries every engine that suits the job.
void verify_learning(const LearnEngineType& type, const LearnJob& job);
void verify_learning(Device& device, const LearnJob& job);

// `thorough` adds more learners, and weights that do not fit in a GPU's shared memory.
std::vector<Check> learn_checks(bool thorough);

// Takes milliseconds, and runs the kernels that this job will run, with its options.
void try_learn_engine(const LearnEngineType& type, const LearnJob& job);

}  // namespace qflip

// Turns the signals that ask a job to stop into an exception at the next safe point. A second SIGINT or SIGTERM ends
// the process at once.
#pragma once

#include "host/errors.hpp"

namespace qflip {

void catch_interruptions();
void throw_if_interrupted();
void interrupt(int signal);  // as if it had arrived

}  // namespace qflip

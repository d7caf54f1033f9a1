// The signals that ask a job to stop. A second SIGINT or SIGTERM ends the process at once.
#pragma once

#include <stop_token>

namespace qflip {

std::stop_token catch_signals();

// The one that asked, or 0.
int signal_received();

}  // namespace qflip

#pragma once

namespace qflip {

// Returns the process's exit status.
int run_command_line(int argc, const char* const* argv);

}  // namespace qflip

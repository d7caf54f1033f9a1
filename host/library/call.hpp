// The one way into a command, for the public API and the command line.
#pragma once

#include "host/runs/run.hpp"

namespace qflip {

Result call(const std::string& command, const Settings& settings, Caller caller);

Command report_command();

}  // namespace qflip

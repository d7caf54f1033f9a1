#pragma once

#include "host/runs/run.hpp"

namespace qflip {

Command sweep_command();
Command solve_command();
Command learn_command();
Command project_command();
Command landscape_command();

}  // namespace qflip

#pragma once

#include "host/runs/run.hpp"

namespace qflip {

Command reproduce_command();
Command bench_command();
Command doctor_command();

}  // namespace qflip

// Reads the checkpoints of release 0.2 and of the builds that followed it, which stored tallies as raw bytes.
#pragma once

#include "host/runs/checkpoint.hpp"

namespace qflip {

Checkpoint migrate_format_1(std::string_view body);

}  // namespace qflip

// A sweep's tables. They refer to the result.
#pragma once

#include "host/experiments/sweep/sweep.hpp"
#include "host/runs/table.hpp"

namespace qflip {

Table cell_table(const SweepResult& result);
Table bin_table(const SweepResult& result);

// These read results.csv and by_ratio.csv.

}  // namespace qflip

// The plot of `qflip bench`.
#pragma once

#include "host/plots/plot.hpp"

namespace qflip {

// Such as 12.3M.
std::string with_prefix(double value);

// There is none if nothing was timed.
std::vector<Plot> bench_plots(const Json& record, const TableSource& tables);

}  // namespace qflip

// The plots of `qflip reproduce`. Each reads the table of its own name.
#pragma once

#include "host/plots/plot.hpp"

namespace qflip {

// One for each of the tables that is there.
std::vector<Plot> reproduce_plots(const TableSource& tables);

// Those of Sutton and Barto's figures, whose series do not name their tables yet.
std::vector<Plot> textbook_plots();

}  // namespace qflip

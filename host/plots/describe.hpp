// An experiment's plots are a function of its record and its tables, so a stored run of any release can be drawn.
#pragma once

#include "host/plots/plot.hpp"

namespace qflip {

// Not yet laid out. There are none for a command that is no experiment.
std::vector<Plot> describe_plots(const Json& record, const TableSource& tables);

// For one or two features: E₂ and its policy cones, from a table like surface.csv that has the plot's name.
Plot surface_plot(const std::string& name, const std::string& title, const TableSource& tables);

}  // namespace qflip

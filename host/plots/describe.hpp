// An experiment's plots are a function of its record and its tables, so a stored run of any release can be drawn.
#pragma once

#include <set>

#include "host/plots/plot.hpp"

namespace qflip {

// Not yet laid out. There are none for a command that is no experiment.
std::vector<Plot> describe_plots(const Json& record, const TableSource& tables);

// Every name that a run might draw, if it writes these files.
std::vector<std::string> plot_names(const std::string& command, const std::set<std::string>& files);

// For one or two features: E₂ and its policy cones, from a table like surface.csv that has the plot's name.
Plot surface_plot(const std::string& name, const std::string& title, const TableSource& tables);

}  // namespace qflip

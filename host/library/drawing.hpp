// The plots of any command, and their files.
#pragma once

#include "host/plots/plot.hpp"
#include "host/runs/run.hpp"

namespace qflip {

// Refers to the result.
TableSource tables_of(const Result& result);

// Laid out.
std::vector<Plot> plots_of(const Json& record, const TableSource& tables);

// Its script and its pictures.
std::set<std::string> files_of_plot(const std::string& name);

// To the files that a command will write, adds those of every plot that it might draw.
void add_plot_files(const std::string& command, std::set<std::string>& files);

struct Drawing {
  bool has_gnuplot = true;
  std::string failure;  // for the caller to report once the tables are safe
};

// Writes the scripts and draws them. The tables must have been written to the folder, which must not be finished yet.
Drawing stage_plots(RunFolder& folder, const std::vector<Plot>& plots, const TableSource& tables);

// Call this between a command's work and Run::finish.
void draw_plots(Run& run);

}  // namespace qflip

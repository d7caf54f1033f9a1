// The plots of `learn`.
#pragma once

#include "host/experiments/learn/outputs.hpp"
#include "host/plots/gnuplot.hpp"

namespace qflip {

// The names are known before the results are.
std::vector<std::string> learn_plot_names(const LearnProblem& problem);
std::vector<Plot> learn_plots(const LearnProblem& problem, const std::vector<SettingResult>& results);

// gnuplot reads a whole table for every curve. So with many settings, the plots read this one in place of results.csv.
inline constexpr const char* plotted_file = "plotted.csv";
bool plots_a_selection(const LearnProblem& problem);
Table plotted_table(const LearnProblem& problem, const std::vector<SettingResult>& results);

// The last point of each setting, in order of λ and α, for the sensitivity plot.
inline constexpr const char* sensitivity_file = "sensitivity.csv";
Table sensitivity_table(const LearnProblem& problem, const std::vector<SettingResult>& results);

}  // namespace qflip

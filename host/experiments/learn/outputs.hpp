// The tables and the summary of `learn`. The tables refer to their arguments.
#pragma once

#include "host/experiments/learn/ranking.hpp"
#include "host/runs/table.hpp"

namespace qflip {

Table curve_table(const LearnProblem& problem, const std::vector<SettingResult>& results);
Table weight_table(const LearnProblem& problem, const std::vector<SettingResult>& results);

// Such as "α = 0.1, λ = 0.9".
std::string describe_setting(const LearnProblem& problem, int setting);

// What is printed at the end of a run.
std::string summarise_learning(const LearnProblem& problem, const std::vector<SettingResult>& results);

}  // namespace qflip

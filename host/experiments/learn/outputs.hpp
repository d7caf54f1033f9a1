// The tables of `learn` that have a row for each setting and point, or weight. They refer to their arguments.
#pragma once

#include "host/experiments/learn/comparison.hpp"
#include "host/experiments/learn/ranking.hpp"
#include "host/runs/table.hpp"

namespace qflip {

// algo, features, alpha, lambda, alpha_decay, eta and n_step.
Row setting_columns(Contender contender);

// `results` has an entry for each contender.
Table curve_table(const std::vector<Contender>& contenders, const std::vector<SettingResult>& results);
Table weight_table(const std::vector<Contender>& contenders, const std::vector<SettingResult>& results);
Table weight_curve_table(const std::vector<Contender>& contenders, const std::vector<SettingResult>& results);

inline Table curve_table(const LearnProblem& problem, const std::vector<SettingResult>& results) {
  return curve_table(contenders_of(problem), results);
}

inline Table weight_table(const LearnProblem& problem, const std::vector<SettingResult>& results) {
  return weight_table(contenders_of(problem), results);
}

// Some rows of curve_table: those of the given settings, or the last of each setting in order of λ and α.
Table curves_of(const std::vector<int>& settings, const Table& curves, Int64 points);
Table sensitivity_table(const std::vector<Contender>& contenders, const Table& curves);

// One table after another.
Table join_tables(std::vector<Table> parts);

}  // namespace qflip

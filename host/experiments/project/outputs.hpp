// The tables of `project`. They refer to their arguments.
#pragma once

#include "host/experiments/project/projector.hpp"
#include "host/runs/table.hpp"

namespace qflip {

// `optimal_value` is the start value of the best policy, as a cost.
Table damage_table(const Mdp& mdp, const std::vector<ProjectResult>& results, std::optional<double> optimal_value = {});

// The fits of the feature sets that had one trial, as many as ten million rows have room for.
Table fitted_q_table(const Mdp& mdp, const QTable& table, const std::vector<ProjectResult>& results);

// Up to 1,000 states, in order of weighted regret and then of flips.
std::vector<Row> worst_states(const Mdp& mdp, const QTable& table, const Fit& fit, double regret_threshold);

// Bars for one feature set, curves over one list, or heat maps over two. They read results.csv.
}  // namespace qflip

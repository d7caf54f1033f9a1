// What was learned, state by state, and the features that it was learned with.
#pragma once

#include "host/experiments/learn/standings.hpp"

namespace qflip {

// The settings that values.csv has room for: the best, in their own order.
std::vector<int> settings_with_values(const Standings& standings);

// A row for each of those and each state or pair that μ visits. Refers to its arguments.
Table value_table(const LearnComparison& comparison, const Standings& standings, const std::vector<int>& settings);

// As the engine lays them out, and as costs.
std::vector<double> mean_weights(const SettingResult& result);

// Φ, as `features` would take it back. It keeps the problem alive.
Array feature_array(const std::shared_ptr<const LearnProblem>& problem);

}  // namespace qflip

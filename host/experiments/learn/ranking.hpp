// Which settings did best, at the last point.
#pragma once

#include "host/experiments/learn/learning.hpp"

namespace qflip {

enum class Score : std::uint8_t { rmse, episode_return, greedy_value };

// The error in evaluation. Control is judged by its return, since a small error need not give a good policy. If some
// learners ended no episode, the return would leave them out, so the greedy policies stand in.
Score deciding_score(const LearnProblem& problem, const std::vector<SettingResult>& results);

// As a cost, over the learners that have one.
const RunningVariance& score_at(const SettingResult& result, std::size_t point, Score score);

Int64 count_diverged(const SettingResult& result);

// Best first: by the fewest diverged learners, then by clearly fewer with no finite score, then by the mean score.
std::vector<int> rank_settings(const std::vector<SettingResult>& results, Score score);

// Empty if learners diverged in every setting.
std::optional<int> best_setting(const std::vector<SettingResult>& results, Score score);
std::optional<int> best_setting(const LearnProblem& problem, const std::vector<SettingResult>& results);

}  // namespace qflip

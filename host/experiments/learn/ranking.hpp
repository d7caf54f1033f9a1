// Which settings did best, and by how much.
#pragma once

#include "host/experiments/learn/learning.hpp"

namespace qflip {

// The last two are each learner's mean over the points so far.
enum class Score : std::uint8_t { rmse, episode_return, greedy_value, run_rmse, run_return };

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

// The standard error of the difference between two settings' final mean scores. An agent met the same random numbers
// in both, so this is often far less than their own errors suggest. Empty without two agents' scores in each.
std::optional<double> paired_standard_error(const SettingResult& one, const SettingResult& other, Score score);

}  // namespace qflip

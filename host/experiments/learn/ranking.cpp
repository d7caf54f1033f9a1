#include "host/experiments/learn/ranking.hpp"

#include <algorithm>
#include <numeric>

namespace qflip {

Score deciding_score(const LearnProblem& problem, const std::vector<SettingResult>& results) {
  if (!problem.controls()) return Score::rmse;
  const auto has_every_return = [](const SettingResult& result) {
    return result.points.back().episode_cost.count == result.points.back().rmse.count;
  };
  if (std::ranges::all_of(results, has_every_return)) return Score::episode_return;
  return problem.evaluates_greedy() ? Score::greedy_value : Score::rmse;
}

const RunningVariance& score_at(const SettingResult& result, std::size_t point, Score score) {
  if (score == Score::greedy_value) return result.greedy[point].value;
  return score == Score::rmse ? result.points[point].rmse : result.points[point].episode_cost;
}

Int64 count_diverged(const SettingResult& result) {
  return result.agents - static_cast<Int64>(result.points.back().rmse.count);
}

std::vector<int> rank_settings(const std::vector<SettingResult>& results, Score score) {
  const auto last = [&](const SettingResult& result) { return score_at(result, result.points.size() - 1, score); };
  const auto failures = [&](const SettingResult& result) {
    return static_cast<double>(result.agents) - last(result).count;
  };
  const double fewest = failures(*std::ranges::min_element(results, {}, failures));
  std::vector<int> order(results.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](int setting) {
    const SettingResult& result = results[setting];
    // Counts within two standard errors of the fewest are taken as equal to it.
    const double failed = failures(result);
    const bool by_chance = last(result).count > 0 && failed - fewest <= 2 * std::sqrt(failed + fewest);
    return std::tuple(count_diverged(result), by_chance ? fewest : failed, last(result).mean,
                      result.points.back().rmse.mean);
  });
  return order;
}

std::optional<int> best_setting(const std::vector<SettingResult>& results, Score score) {
  const int first = rank_settings(results, score).front();
  return count_diverged(results[first]) == 0 ? std::optional(first) : std::nullopt;
}

std::optional<int> best_setting(const LearnProblem& problem, const std::vector<SettingResult>& results) {
  return best_setting(results, deciding_score(problem, results));
}

}  // namespace qflip

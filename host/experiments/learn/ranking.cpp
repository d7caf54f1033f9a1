#include "host/experiments/learn/ranking.hpp"

#include <algorithm>
#include <numeric>

#include "host/statistics.hpp"

namespace qflip {

Score deciding_score(const LearnProblem& problem, const std::vector<SettingResult>& results) {
  const bool by_mean = problem.settings.criterion == Criterion::mean;
  const Score error = by_mean ? Score::run_rmse : Score::rmse;
  const Score payoff = by_mean ? Score::run_return : Score::episode_return;
  if (!problem.controls()) return error;
  const auto has_every_return = [&](const SettingResult& result) {
    return score_at(result, result.points.size() - 1, payoff).count == result.points.back().rmse.count;
  };
  if (std::ranges::all_of(results, has_every_return)) return payoff;
  return problem.evaluates_greedy() ? Score::greedy_value : error;
}

const RunningVariance& score_at(const SettingResult& result, std::size_t point, Score score) {
  const PointTally& tally = result.points[point];
  switch (score) {
    case Score::rmse: return tally.rmse;
    case Score::run_rmse: return tally.rmse_run;
    case Score::episode_return: return tally.episode_cost;
    case Score::run_return: return tally.episode_cost_run;
    default: return result.greedy[point].value;
  }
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

std::optional<double> paired_standard_error(const SettingResult& one, const SettingResult& other, Score score) {
  const auto of = [score](const AgentScore& agent) {
    if (score == Score::greedy_value) return agent.greedy_value;
    return score == Score::rmse || score == Score::run_rmse ? agent.rmse : agent.episode_cost;
  };
  const double count = score_at(one, one.points.size() - 1, score).count;
  const double other_count = score_at(other, other.points.size() - 1, score).count;
  RunningVariance own, others, differences;
  for (std::size_t k = 0; k < std::min(one.scores.size(), other.scores.size()); ++k) {
    const double difference = of(one.scores[k]) - of(other.scores[k]);
    if (one.scores[k].agent != other.scores[k].agent) return std::nullopt;
    if (std::isnan(difference)) continue;
    own += {1, of(one.scores[k]), 0};
    others += {1, of(other.scores[k]), 0};
    differences += {1, difference, 0};
  }
  if (differences.count < 2) return std::nullopt;
  const auto variance = [](const RunningVariance& spread) { return spread.sq_deviations / (spread.count - 1); };
  if (count == static_cast<double>(one.agents) && other_count == count) return std::sqrt(variance(differences) / count);
  // Only the agents that have both scores tie the two means together.
  const double both = differences.count / static_cast<double>(one.scores.size()) * static_cast<double>(one.agents);
  const double twice_covariance = variance(own) + variance(others) - variance(differences);
  const auto sq_error = [score](const SettingResult& result) {
    return square(standard_error(score_at(result, result.points.size() - 1, score)).value_or(0));
  };
  return std::sqrt(std::max(0.0, sq_error(one) + sq_error(other) - twice_covariance * both / count / other_count));
}

}  // namespace qflip

#include "host/experiments/learn/standings.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "host/statistics.hpp"

namespace qflip {

Standings::Standings(const std::vector<Contender>& all, const std::vector<SettingResult>& all_results)
    : contenders(all),
      results(all_results),
      score(deciding_score(*all[0].problem, results)),
      order(rank_settings(results, score)) {
  const auto varies = [&](auto of) {
    return std::ranges::any_of(all, [&](Contender one) { return of(*one.problem) != of(*all[0].problem); });
  };
  rules_vary_ = varies([](const LearnProblem& problem) { return problem.job.algorithm; });
  features_vary_ = varies([](const LearnProblem& problem) { return std::string_view(problem.features_label); });
  networks_vary_ = varies([](const LearnProblem& problem) { return problem.settings.hidden; });
  replay_varies_ = varies([](const LearnProblem& problem) { return problem.settings.replay; });
  averaging_varies_ = varies([](const LearnProblem& problem) { return problem.settings.average; });
  std::set<const LearnProblem*> seen;
  for (const int setting : order)
    leads_method_.push_back(seen.insert(all[setting].problem).second && count_diverged(results[setting]) == 0);
}

std::optional<int> Standings::best() const { return leads_method_[0] ? std::optional(order[0]) : std::nullopt; }

std::vector<std::string> Standings::method_words(const LearnProblem& problem) const {
  const LearnSettings& settings = problem.settings;
  std::vector<std::string> words;
  if (rules_vary_) words.emplace_back(rule_info(settings.algorithm).name);
  if (features_vary_) words.push_back(problem.features_label);
  if (networks_vary_ && settings.hidden > 0) words.emplace_back("network");
  if (replay_varies_ && settings.replay > 0) words.emplace_back("replay");
  if (averaging_varies_ && settings.average) words.emplace_back("averaged");
  return words;
}

std::string Standings::method(int setting) const {
  const LearnProblem& problem = *contenders[setting].problem;
  const std::vector<std::string> words = method_words(problem);
  return words.empty() ? std::string(rule_info(problem.job.algorithm).name) : fmt::to_string(fmt::join(words, ", "));
}

std::string Standings::label(int setting) const {
  const LearnSettings& settings = contenders[setting].problem->settings;
  const LearnerSetting& own = contenders[setting].setting();
  std::vector<std::string> words = method_words(*contenders[setting].problem);
  const auto add = [&](const std::vector<double>& list, const char* symbol, double value) {
    if (list.size() > 1) words.push_back(fmt::format("{} = {}", symbol, value));
  };
  add(settings.alphas, "α", own.alpha);
  add(settings.lambdas, "λ", own.lambda);
  add(settings.alpha_decays, "τ", own.alpha_decay);
  add(settings.etas, "η", own.eta);
  add(settings.n_steps, "n", own.n_step);
  return words.empty() ? method(setting) : fmt::to_string(fmt::join(words, ", "));
}

const char* Standings::measure() const {
  // In the order of Score.
  constexpr std::array stems = {"rmse", "return", "greedy_value", "rmse_run", "return_run"};
  return stems[static_cast<int>(score)];
}

Row Standings::row(int place) const {
  const int setting = order[place];
  const Mdp& mdp = contenders[setting].problem->mdp;
  const SettingResult& result = results[setting];
  const SettingResult& leader = results[order[0]];
  const RunningVariance& own = score_at(result, result.points.size() - 1, score);
  const RunningVariance& leading = score_at(leader, leader.points.size() - 1, score);
  const auto shown = [&](double cost) {
    return score == Score::rmse || score == Score::run_rmse ? cost : mdp.shown(cost);
  };
  // The survivors of a setting that diverges are no fair sample of it.
  const bool compares = count_diverged(result) == 0 && own.count > 0 && leading.count > 0;
  Row cells = {{"place", place + 1}, {"setting", setting}, {"method", method(setting)}, {"label", label(setting)}};
  std::ranges::move(setting_columns(contenders[setting]), std::back_inserter(cells));
  cells.insert(cells.end(),
               {{"diverged", count_diverged(result)},
                {"measure", measure()},
                {"score", own.count > 0 ? Cell(shown(own.mean)) : Cell()},
                {"score_se", standard_error(own)},
                {"difference", compares ? Cell(shown(own.mean - leading.mean)) : Cell()},
                {"difference_se", compares && place > 0 ? Cell(paired_standard_error(result, leader, score)) : Cell()},
                {"best_of_method", leads_method_[place] ? 1 : 0},
                {"sense", mdp.maximises ? "reward" : "cost"}});
  return cells;
}

Table Standings::table() const {
  return {std::ssize(order), [this](Int64 place) { return row(static_cast<int>(place)); }};
}

}  // namespace qflip

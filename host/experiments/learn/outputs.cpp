#include "host/experiments/learn/outputs.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "host/model/features/features.hpp"
#include "host/statistics.hpp"

namespace qflip {
namespace {

Cell alpha_cell(const LearnProblem& problem, Int64 setting) {
  return is_least_squares(problem.job.algorithm) ? Cell() : Cell(problem.job.settings[setting].alpha);
}

Cell lambda_cell(const LearnProblem& problem, Int64 setting) {
  return problem.job.algorithm < Algorithm::td ? Cell() : Cell(problem.job.settings[setting].lambda);
}

Cell decay_clock_cell(const LearnJob& job) {
  if (job.settings[0].alpha_decay == 0) return {};
  if (job.rules.decays_by_episode) return "episode";
  return job.features.kind == FeatureKind::tabular ? "visit" : "step";
}

Cell mean_of(const RunningVariance& spread) { return spread.count > 0 ? Cell(spread.mean) : Cell(); }
Cell shown_mean_of(const Mdp& mdp, const RunningVariance& spread) {
  return spread.count > 0 ? Cell(mdp.shown(spread.mean)) : Cell();
}

std::vector<Int64> settings_with_agents(const std::vector<SettingResult>& results) {
  std::vector<Int64> settings;
  for (Int64 setting = 0; setting < std::ssize(results); ++setting) {
    if (results[setting].agents > 0) settings.push_back(setting);
  }
  return settings;
}

// A weight as the user knows it. The engine pads dense rows, and LSTD leaves dependent features at zero.
RunningVariance weight_at(const LearnProblem& problem, const SettingResult& result, int feature) {
  const FeatureTable& features = problem.job.features;
  if (problem.settings.hidden > 0) {
    // Negating the output layer alone negates a network's value, so the input layer is shown as it is.
    RunningVariance weight = result.weights[feature];
    if (feature < (features.columns + 1) * problem.settings.hidden) weight.mean = problem.mdp.shown(weight.mean);
    return weight;
  }
  if (problem.kept_columns.empty())
    return result.weights[feature / features.columns * features.stride() + feature % features.columns];
  const auto kept = std::ranges::lower_bound(problem.kept_columns, feature);
  if (kept == problem.kept_columns.end() || *kept != feature) return {result.weights[0].count, 0, 0};
  return result.weights[kept - problem.kept_columns.begin()];
}

std::string describe_features(const LearnProblem& problem) {
  std::string text;
  if (problem.rank) {
    text = fmt::format("Features: rank {} of {} on the {} {} visited.", *problem.rank, problem.feature_count,
                       problem.targets.size(), problem.controls() ? "pairs" : "states");
  } else if (problem.settings.hidden == 0) {
    text = "The features are too many for the exact best fit and fixed point.";
  }
  text += '\n' + describe_coordinates(problem.mdp, problem.settings.features);
  if (problem.settings.features.is_random())
    text +=
        "All learners share one random draw of the features. Standard errors are for that draw; `seed` gives "
        "another.\n";
  return text;
}

std::string describe_best(const LearnProblem& problem, const std::vector<SettingResult>& results) {
  const Score score = deciding_score(problem, results);
  const std::optional<int> best = best_setting(results, score);
  if (!best)
    return is_least_squares(problem.job.algorithm) ? "Learners diverged in every setting; try a larger `ridge`.\n"
                                                   : "Learners diverged in every setting; try a smaller `alpha`.\n";
  if (score == Score::greedy_value && results[*best].greedy.back().value.count == 0)
    return "No greedy policy has a finite value.\n";
  constexpr std::array names = {"Least final error", "Best final return", "Best greedy policies"};
  std::string text = results.size() == 1
                         ? ""
                         : fmt::format("{}: {}.\n", names[static_cast<int>(score)], describe_setting(problem, *best));
  if (const GreedyTally& greedy = results[*best].greedy.back(); greedy.may_not_finish > 0 && problem.mdp.can_end()) {
    text += fmt::format("Of {} {} greedy policies, {} may never finish.\n", results.size() == 1 ? "the" : "its",
                        greedy.evaluated, greedy.may_not_finish);
  }
  return text;
}

}  // namespace

Table curve_table(const LearnProblem& problem, const std::vector<SettingResult>& results) {
  const LearnJob& job = problem.job;
  const Int64 points = std::ssize(job.points);
  const bool can_end = problem.mdp.can_end();
  const std::vector<Int64> settings = settings_with_agents(results);
  return {std::ssize(settings) * points, [&, settings, points, can_end](Int64 index) {
            const Int64 setting = settings[index / points];
            const PointTally& tally = results[setting].points[index % points];
            const int fixed_point = job.settings[setting].fixed_point;
            Row row = {{"algo", std::string(algorithm_names[static_cast<int>(job.algorithm)])},
                       {"alpha", alpha_cell(problem, setting)},
                       {"lambda", lambda_cell(problem, setting)},
                       {"at", job.points[index % points]},
                       {"agents", results[setting].agents},
                       {"diverged", results[setting].agents - static_cast<Int64>(tally.rmse.count)},
                       {"rmse_mean", mean_of(tally.rmse)},
                       {"rmse_se", standard_error(tally.rmse)},
                       {"rmse_best", problem.rmse_best},
                       {"rmse_fixed_point", fixed_point < 0 ? Cell() : Cell(problem.rmse_fixed_point[fixed_point])}};
            if (problem.controls()) {
              const GreedyTally& greedy = results[setting].greedy[index % points];
              const double stuck = static_cast<double>(greedy.may_not_finish) / static_cast<double>(greedy.evaluated);
              row.insert(row.end(), {{"return_mean", shown_mean_of(problem.mdp, tally.episode_cost)},
                                     {"greedy_value_mean", shown_mean_of(problem.mdp, greedy.value)},
                                     {"greedy_never_finish", can_end && greedy.evaluated > 0 ? Cell(stuck) : Cell()},
                                     {"return_se", standard_error(tally.episode_cost)},
                                     {"greedy_value_se", standard_error(greedy.value)},
                                     {"greedy_agents", greedy.evaluated}});
            } else {
              row.insert(row.end(),
                         {{"distance_mean", mean_of(tally.distance)}, {"distance_se", standard_error(tally.distance)}});
            }
            row.insert(row.end(),
                       {{"alpha_decay", job.settings[0].alpha_decay > 0 ? Cell(job.settings[0].alpha_decay) : Cell()},
                        {"rank", problem.rank},
                        {"setting", setting},
                        {"alpha_decay_by", decay_clock_cell(job)}});
            if (problem.controls()) row.emplace_back("return_agents", static_cast<Int64>(tally.episode_cost.count));
            return row;
          }};
}

Table weight_table(const LearnProblem& problem, const std::vector<SettingResult>& results) {
  const int hidden = problem.settings.hidden;
  const Int64 count = hidden > 0 ? (problem.feature_count + 2) * hidden + 1 : problem.feature_count;
  const std::vector<Int64> settings = settings_with_agents(results);
  return {std::ssize(settings) * count, [&, settings, count](Int64 index) {
            const Int64 setting = settings[index / count];
            const RunningVariance weight = weight_at(problem, results[setting], static_cast<int>(index % count));
            return Row{{"alpha", alpha_cell(problem, setting)},
                       {"lambda", lambda_cell(problem, setting)},
                       {"feature", index % count},
                       {"weight_mean", shown_mean_of(problem.mdp, weight)},
                       {"weight_se", standard_error(weight)}};
          }};
}

std::string describe_setting(const LearnProblem& problem, int setting) {
  std::vector<std::string> parts;
  if (!is_least_squares(problem.job.algorithm))
    parts.push_back(fmt::format("α = {}", problem.job.settings[setting].alpha));
  if (problem.settings.takes_lambda()) parts.push_back(fmt::format("λ = {}", problem.job.settings[setting].lambda));
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::string summarise_learning(const LearnProblem& problem, const std::vector<SettingResult>& results) {
  const Table curves = curve_table(problem, results);
  const Int64 points = std::ssize(problem.job.points);
  const Table last{std::ssize(results), [&](Int64 setting) { return curves.row((setting + 1) * points - 1); }};
  std::vector<std::string> shown = {"alpha",   "lambda",    "at",          "diverged",          "rmse_mean",
                                    "rmse_se", "rmse_best", "return_mean", "greedy_value_mean", "greedy_never_finish"};
  if (!problem.controls()) shown.emplace_back("rmse_fixed_point");
  if (problem.job.settings[0].alpha_decay > 0) shown.insert(shown.end(), {"alpha_decay", "alpha_decay_by"});
  if (problem.controls() && deciding_score(problem, results) != Score::episode_return)
    shown.emplace_back("return_agents");
  return fmt::format("{} policy: value {:.7g} from the start. {}{}{}", problem.controls() ? "Optimal" : "Evaluated",
                     problem.mdp.shown(problem.start_value), describe_features(problem), format_summary(last, shown),
                     describe_best(problem, results));
}

}  // namespace qflip

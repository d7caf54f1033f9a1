#include "host/experiments/learn/summary.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "host/model/features/features.hpp"

namespace qflip {
namespace {

constexpr std::size_t most_lines = 8;

std::string join_lines(std::vector<std::string> lines) {
  const std::size_t all = lines.size();
  lines.resize(std::min(all, most_lines));
  if (all > most_lines) lines.push_back(fmt::format("... and {} more.\n", all - most_lines));
  return fmt::to_string(fmt::join(lines, ""));
}

// The names of those that some row fills.
std::vector<std::string> filled_columns(const Table& table, std::vector<std::string> names) {
  std::set<std::string> filled;
  for (Int64 index = 0; index < table.rows; ++index) {
    for (const auto& [name, cell] : table.row(index)) {
      if (!std::holds_alternative<std::monostate>(cell.value())) filled.insert(name);
    }
  }
  std::erase_if(names, [&](const std::string& name) { return !filled.contains(name); });
  return names;
}

// A problem for each feature set. A network has no rank, so a linear rule's is preferred.
std::vector<const LearnProblem*> by_feature_set(const std::vector<Contender>& contenders) {
  std::vector<const LearnProblem*> problems;
  for (const auto [problem, index] : contenders) {
    if (problems.empty() || problems.back()->features_label != problem->features_label) problems.push_back(problem);
    if (problem->settings.hidden == 0) problems.back() = problem;
  }
  return problems;
}

std::string describe_features(const std::vector<Contender>& contenders) {
  const std::vector<const LearnProblem*> problems = by_feature_set(contenders);
  std::vector<std::string> lines;
  std::string coordinates;
  bool drawn = false;
  for (const LearnProblem* problem : problems) {
    const std::string name = problems.size() > 1 ? "Features " + problem->features_label : "Features";
    if (problem->rank) {
      lines.push_back(fmt::format("{}: rank {} of {} on the {} {} visited.\n", name, *problem->rank,
                                  problem->feature_count, problem->visited, problem->controls() ? "pairs" : "states"));
    } else if (problem->settings.hidden == 0) {
      lines.push_back(name + ": too many for the exact best fit and fixed point.\n");
    }
    if (coordinates.empty()) coordinates = describe_coordinates(problem->mdp, problem->settings.features);
    drawn = drawn || problem->settings.features.is_random();
  }
  return (lines.size() == 1 ? " " : "\n") + join_lines(lines) + coordinates +
         (drawn ? "All learners share one random draw of the features. Standard errors are for that draw; `seed` gives "
                  "another.\n"
                : "");
}

// Each setting's last point, in order of merit.
std::string format_standings(const Standings& standings) {
  const std::vector<Contender>& contenders = standings.contenders;
  const LearnProblem& first = *contenders[0].problem;
  const std::string stem = standings.measure();
  const bool several = contenders.size() > 1;
  std::vector<std::string> names;
  if (several) names.emplace_back("place");
  if (contenders.back().problem != &first) names.emplace_back("method");
  names.insert(names.end(),
               {"alpha", "lambda", "alpha_decay", "eta", "n_step", "diverged", stem + "_mean", stem + "_se"});
  if (several) names.insert(names.end(), {"difference", "difference_se"});
  for (const char* name : {"rmse_mean", "rmse_best", "rmse_fixed_point", "rmspbe_mean", "return_mean",
                           "greedy_value_mean", "greedy_never_finish"}) {
    if (name != stem + "_mean") names.emplace_back(name);
  }
  if (first.controls() && !stem.starts_with("return")) names.emplace_back("return_agents");
  if (!several) names.emplace_back("alpha_decay_by");

  const Table curves = curve_table(contenders, standings.results);
  const Table ranking = standings.table();
  const Table merged{ranking.rows, [&](Int64 place) {
                       Row whole = curves.row((standings.order[place] + 1) * std::ssize(first.points()) - 1);
                       std::ranges::move(ranking.row(place), std::back_inserter(whole));
                       Row row;
                       for (const std::string& name : names) {
                         const auto cell = std::ranges::find(whole, name, &Row::value_type::first);
                         if (cell != whole.end()) row.push_back(*cell);
                       }
                       return row;
                     }};
  return fmt::format("After {} {}, over {} learner{}{}:\n", first.points().back(),
                     first.job.rules.counts_steps ? "steps" : "episodes", first.job.agents,
                     first.job.agents == 1 ? "" : "s", several ? " for each setting" : "") +
         format_summary(merged, filled_columns(merged, names));
}

std::string describe_best(const Standings& standings) {
  const std::optional<int> best = standings.best();
  const LearnProblem& problem = *standings.contenders[standings.order[0]].problem;
  if (!best) {
    const bool unstable = problem.exact[standings.contenders[standings.order[0]].index].growth_rate > 0;
    const char* advice =
        problem.settings.rule_has(Trait::step_size) ? "; try a smaller `alpha`" : "; try a larger `ridge`";
    return fmt::format("Learners diverged in every setting{}.\n", unstable ? "" : advice);
  }
  const GreedyTally& greedy = standings.results[*best].greedy.back();
  if (standings.score == Score::greedy_value && greedy.value.count == 0)
    return "No greedy policy has a finite value.\n";
  // In the order of Score.
  constexpr std::array titles = {"Least final error", "Best final return", "Best greedy policies",
                                 "Least mean error over the run", "Best mean return over the run"};
  const bool alone = standings.order.size() == 1;
  std::string text =
      alone ? "" : fmt::format("{}: {}.\n", titles[static_cast<int>(standings.score)], standings.label(*best));
  if (greedy.may_not_finish > 0 && problem.can_end) {
    text += fmt::format("Of {} {} greedy policies, {} may never finish.\n", alone ? "the" : "its", greedy.evaluated,
                        greedy.may_not_finish);
  }
  return text;
}

// All that its stability depends on, which α is not.
std::string name_update(Contender contender) {
  const LearnSettings& settings = contender.problem->settings;
  return fmt::format("{} with {} features, λ = {}{}", rule_info(settings.algorithm).name,
                     contender.problem->features_label, contender.setting().lambda,
                     settings.rule_has(Trait::eta) ? fmt::format(", η = {}", contender.setting().eta) : "");
}

}  // namespace

std::string list_contenders(const std::vector<Contender>& contenders) {
  const Table table = tabulate(contenders, [](Contender contender) {
    const LearnJob& job = contender.problem->job;
    Row row = setting_columns(contender);
    row.insert(row.end(), {{"agents", job.agents},
                           {job.rules.counts_steps ? "steps" : "episodes", job.points.back()},
                           {"weights", contender.problem->feature_count}});
    return row;
  });
  std::vector<std::string> names;
  for (const auto& [name, cell] : table.row(0)) names.emplace_back(name);
  return format_summary(table, filled_columns(table, names), table.rows);
}

std::string describe_stability(const std::vector<Contender>& contenders) {
  std::vector<std::string> unstable;
  std::vector<std::string> unknown;
  std::set<std::string> seen;
  for (const Contender contender : contenders) {
    const LearnProblem& problem = *contender.problem;
    const std::optional<double> rate = problem.exact[contender.index].growth_rate;
    if (!problem.off_policy || problem.settings.hidden > 0 || rate == 0) continue;
    const std::string name = name_update(contender);
    if (!seen.insert(name).second) continue;
    if (rate) {
      unstable.push_back(
          fmt::format("The expected update of {} is unstable: an eigenvalue has the real part {:+.3g}, so no step size "
                      "converges.\n",
                      name, *rate));
    } else {
      unknown.push_back(fmt::format("The expected update of {} could not be checked for stability.\n", name));
    }
  }
  return join_lines(unstable) + join_lines(unknown);
}

std::string summarise_learning(const Standings& standings) {
  const LearnProblem& first = *standings.contenders[0].problem;
  return fmt::format("{} policy: value {:.7g} from the start.{}{}{}", first.controls() ? "Optimal" : "Evaluated",
                     first.mdp.shown(first.start_value), describe_features(standings.contenders),
                     format_standings(standings), describe_best(standings));
}

}  // namespace qflip

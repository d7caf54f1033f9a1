#include <algorithm>

#include "host/checks/reproduce/racetrack_figures.hpp"
#include "host/experiments/learn/outputs.hpp"
#include "host/experiments/project/outputs.hpp"
#include "host/model/exact/chain.hpp"
#include "host/model/mdp/environment.hpp"

namespace qflip {
namespace {

// This schedule follows the paper's timeline. It gives none of its own.
LearnSettings paper_learner(Int64 agents, Uint64 seed) {
  return with_target_defaults({.algorithm = Algorithm::q,
                               .temperature = std::array{75.0, 0.05, 0.9996},
                               .alphas = {0.5},
                               .alpha_decay = 300,
                               .agents = agents,
                               .points = 60,
                               .greedy_agents = agents,
                               .seed = seed});
}

// Pairs that take more than 1% of the steps.
double count_busy_pairs(const Mdp& mdp, const QTable& table) {
  const Policy greedy = greedy_policy(mdp, table.q, 0);
  const Chain chain(mdp, greedy);
  const std::vector<double> shares = chain.visits().shares;
  double busy = 0;
  for (int node = 1; node < chain.nodes(); ++node) {
    std::vector<Choice> choices;
    greedy(chain.state_at(node), choices);
    for (const Choice& choice : choices) busy += shares[node] * choice.probability > 0.01 ? 1 : 0;
  }
  return busy;
}

void add_timeline(const LearnProblem& problem, const std::vector<SettingResult>& results,
                  const std::vector<QTable>& tables, Exhibit& exhibit) {
  const Table curve = curve_table(problem, results);
  const double optimal = problem.start_value;
  std::vector<Row> rows;
  double within_a_tenth = NAN;
  for (Int64 point = 0; point < curve.rows; ++point) {
    rows.push_back(curve.row(point));
    rows.back().emplace_back("optimal", optimal);
    if (std::isnan(within_a_tenth) && results[0].points[point].episode_cost.mean <= 1.1 * optimal)
      within_a_tenth = static_cast<double>(problem.job.points[point]);
  }
  RunningVariance busy;
  for (const QTable& table : tables) busy += {1, count_busy_pairs(problem.mdp, table), 0};
  const RunningVariance& greedy = results[0].greedy.back().value;
  exhibit.claims = {
      {"racetrack greedy steps after 30000 trials; within 1% of optimal", 5, greedy.mean,
       standard_error(greedy).value_or(0), optimal, 0.01 * optimal},
      {"racetrack trials until within 10% of optimal", 15'000, within_a_tenth, 0, std::nullopt},
      {"racetrack pairs with more than 1% of the visits", 15, busy.mean, standard_error(busy).value(), std::nullopt}};
  exhibit.tables.emplace_back("racetrack_timeline.csv", rows);
}

void add_fits(const LearnProblem& problem, const std::vector<QTable>& tables, const ReproduceSettings& settings,
              const Executor& executor, Exhibit& exhibit) {
  const Mdp& mdp = problem.mdp;
  const ProjectSettings by_engine{.trials = round_up(settings.trials, std::ssize(tables)), .seed = settings.seed};
  std::vector<ProjectResult> results;
  for (const FeatureSpec& spec : parse_feature_specs("rbf:d=100,width=1,0.8,1.25,1.5,2,2.5,3,4"))
    results.push_back(project(mdp, tables, spec, by_engine, executor));

  // The same tables, with other feature sets and none of the engine.
  const ProjectResult by_svd =
      project(mdp, tables, results[0].spec, {.trials = 10 * std::ssize(tables), .seed = ~settings.seed, .by_svd = true},
              executor);
  using enum Measure;
  for (const auto& [measure, name, paper] : {std::tuple(rel_sq_error, "squared error", 0.29),
                                             {flip, "pairs flipped", 0.43},
                                             {changed, "action changed", 0.81},
                                             {regret_over, "regret over 0.3", 0.45},
                                             {never_finish, "never finishes", 1}}) {
    exhibit.claims.push_back(
        claim_against(std::string("racetrack fit at width 1: ") + name, paper, results[0][measure], by_svd[measure]));
  }
  std::swap(results[0], results[1]);
  exhibit.tables.emplace_back("racetrack_widths.csv", rows_of(damage_table(mdp, results, problem.start_value)));
}

Exhibit exhibit_racetrack(const ReproduceSettings& settings, const Executor& executor) {
  Exhibit exhibit{.title = "The racetrack: a small error, and a policy that never finishes",
                  .discussion =
                      "The paper prints neither its track, its learning schedule nor its Gaussians' widths, so its "
                      "numbers can be approached but not matched. "
                      "Its failure appears here with narrow Gaussians and fades with wide ones. It takes the true "
                      "values to be whole numbers, which with slips they are not, "
                      "and its count of large regrets is lower than ours; we do not know why."};
  const Mdp mdp = load_environment({.name = "racetrack"});
  const LearnProblem problem(mdp, paper_learner(30, settings.seed));
  const std::vector<SettingResult> curves = Learning(problem, executor).run();
  const std::vector<QTable> tables = learned_tables(mdp, curves.front(), Weighting::visits);
  add_timeline(problem, curves, tables, exhibit);
  add_fits(problem, tables, settings, executor, exhibit);
  return exhibit;
}

}  // namespace

Figure racetrack_figure() {
  return {"racetrack", {"racetrack_timeline", "racetrack_widths"}, without_plan(exhibit_racetrack, 30)};
}

}  // namespace qflip

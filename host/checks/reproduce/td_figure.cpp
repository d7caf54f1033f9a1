#include <fmt/format.h>

#include "host/checks/reproduce/racetrack_figures.hpp"
#include "host/experiments/learn/outputs.hpp"
#include "host/model/mdp/environment.hpp"

namespace qflip {
namespace {

LearnSettings evaluation(const std::string& features, const ReproduceSettings& settings) {
  return {.features = parse_feature_spec(features),
          .epsilon = 0.1,
          .agents = std::max<Int64>(4, settings.trials / 4),
          .log_points = true,
          .seed = settings.seed};
}

void add_methods(const ReproduceSettings& settings, const Executor& executor, Exhibit& exhibit) {
  const Mdp mdp = load_environment({.name = "racetrack"});
  std::vector<Row> rows;
  int method = 0;
  for (const auto& [algorithm, lambda] :
       {std::pair(Algorithm::mc, 0.0), {Algorithm::td, 0.0}, {Algorithm::td, 0.9}, {Algorithm::lstd, 0.0}}) {
    LearnSettings learner = evaluation("poly:degree=2", settings);
    learner.algorithm = algorithm;
    learner.lambdas = {lambda};
    learner.episodes = 30'000;
    const LearnProblem problem(mdp, learner);
    const std::vector<SettingResult> results = Learning(problem, executor).run();
    ++method;
    for (Row& row : rows_of(curve_table(problem, results)))
      rows.emplace_back(std::move(row)).emplace_back("method", method);
    if (algorithm != Algorithm::lstd) continue;
    // A finite run's own scatter about the fixed point adds to its error, by about this much.
    const PointTally& last = results[0].points.back();
    const double fixed_point = problem.rmse_fixed_point[0];
    exhibit.claims.push_back({"td LSTD reaches the error of the TD(0) fixed point", std::nullopt, last.rmse.mean,
                              standard_error(last.rmse).value(), fixed_point, 0.002 * fixed_point});
  }
  exhibit.tables.emplace_back("td_methods.csv", rows);
}

void add_bound(const Mdp& mdp, const ReproduceSettings& settings, Exhibit& exhibit) {
  std::vector<Row> rows;
  double tightest = 0;
  for (const int d : {5, 10, 20, 30, 45, 60, 80, 100, 130, 160, 200, 250, 300}) {
    LearnSettings learner = evaluation(fmt::format("random:d={}", d), settings);
    learner.epsilon = 1;
    const LearnProblem problem(mdp, learner);
    rows.push_back({{"d", d}, {"rmse_best", problem.rmse_best}, {"rmse_fixed_point", problem.rmse_fixed_point[0]}});
    tightest = std::max(tightest, problem.rmse_fixed_point[0] * (1 - mdp.gamma) / problem.rmse_best.value());
  }
  exhibit.claims.push_back({.name = "td Theorem 1: the largest fixed-point error over its bound; at most 1",
                            .measured = tightest,
                            .se = 0,
                            .expected = 1,
                            .upper_bound = true});
  exhibit.tables.emplace_back("td_bound.csv", rows);
}

void add_rate(const Mdp& mdp, const ReproduceSettings& settings, const Executor& executor, Exhibit& exhibit) {
  LearnSettings learner = evaluation("random:d=8", settings);
  learner.average = learner.iid = true;
  learner.steps = 1'000'000;
  learner.points = 12;
  const LearnProblem problem(mdp, learner);
  const std::vector<SettingResult> results = Learning(problem, executor).run();
  const RunningVariance& early = results[0].points[9].distance;  // at 10⁵
  const RunningVariance& late = results[0].points[11].distance;
  std::vector<Row> rows = rows_of(curve_table(problem, results));
  for (std::size_t k = 0; k < rows.size(); ++k)
    rows[k].emplace_back("root_law", late.mean * std::sqrt(1e6 / static_cast<double>(problem.job.points[k])));
  // The two are positively correlated, so this overstates the standard error. The start is not quite forgotten by 10⁵.
  const double se =
      std::hypot(standard_error(early).value() / early.mean, standard_error(late).value() / late.mean) / std::log(10);
  exhibit.claims.push_back({"td Theorem 2: the exponent of T from 1e5 to 1e6", std::nullopt,
                            std::log10(late.mean / early.mean), se, -0.5, 0.02});
  exhibit.tables.emplace_back("td_rate.csv", rows);
}

Exhibit exhibit_td(const ReproduceSettings& settings, const Executor& executor) {
  Exhibit exhibit{
      .title = "Linear TD on the racetrack",
      .discussion =
          "The methods and theorems of Y. Chi's lecture on linear function approximation (CMU, 2023). Theorem 1 "
          "(Tsitsiklis and Van Roy) bounds the error of "
          "TD's fixed point by that of the best fit over 1 − γ. By Theorem 2, the mean of the iterates approaches that "
          "point as one over the root of the samples."};
  const Mdp discounted = load_environment({.name = "racetrack", .gamma = 0.9});
  add_methods(settings, executor, exhibit);
  add_bound(discounted, settings, exhibit);
  add_rate(discounted, settings, executor, exhibit);
  for (Claim& claim : exhibit.claims) claim.headline = true;
  return exhibit;
}

}  // namespace

Figure td_figure() { return {"td", {"td_methods", "td_bound", "td_rate"}, without_plan(exhibit_td, 20)}; }

}  // namespace qflip

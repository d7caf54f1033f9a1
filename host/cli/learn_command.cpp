#include "host/cli/command.hpp"
#include "host/cli/feature_options.hpp"
#include "host/cli/mdp_options.hpp"
#include "host/experiments/learn/plots.hpp"
#include "host/plots/track_picture.hpp"

namespace qflip {
namespace {

LearnSettings read_learn_settings(const Options& options) {
  constexpr std::array<std::string_view, 2> samplings = {"trajectory", "iid"};
  LearnSettings settings = read_learner(options);
  settings.algorithm = options.choice<Algorithm>("algo", algorithm_names);
  settings.features = parse_feature_spec(options.text("features"));
  settings.policy = options.optional_text("policy");
  settings.iid = options.choice<bool>("sampling", samplings);
  settings.log_points = options.flag("log-points");
  options.allow_only_if(settings.replay > 0, "replay-size", "with `replay`");
  options.allow_only_if(is_least_squares(settings.algorithm), "ridge", "to `algo` lstd and rlstd");
  settings.check();
  return settings;
}

// Shows the mean weights of the best setting or, if there are none to show, the true values.
Plot picture_track(const LearnProblem& problem, const std::vector<SettingResult>& results, Run& run) {
  const Mdp& mdp = problem.mdp;
  const FeatureTable& features = problem.job.features;
  const std::optional<int> best = problem.settings.hidden > 0 ? std::nullopt : best_setting(problem, results);
  std::vector<double> weights;
  for (const RunningVariance& weight : results[best.value_or(0)].weights) weights.push_back(weight.mean);
  const Policy policy = best && problem.controls() ? greedy_policy_of(problem, weights) : problem.policy;
  const auto value = [&](int state) {
    if (!best) return problem.controls() ? problem.optimal->value(state) : problem.job.true_values[state];
    if (!problem.controls()) return linear_value(features, {state}, weights);
    std::vector<Choice> greedy;
    policy(state, greedy);
    return linear_value(features, site_of_pair(mdp, features, state, greedy[0].pair), weights);
  };
  run.write_table("track.csv", track_cell_table(mdp, value, [&](int state) { return problem.state_shares[state]; }));
  run.write_table("route.csv", route_table(mdp, policy));
  return track_plot(*mdp.track, best ? "Values of the mean weights, by visit; " + describe_setting(problem, *best)
                                     : "True values, by visit");
}

ExitStatus describe_learning(const LearnProblem& problem, const Learning& learning, Run& run) {
  const LearnJob& job = problem.job;
  const auto row = [&](const LearnerSetting& setting) {
    return Row{{"alpha", is_least_squares(job.algorithm) ? Cell() : Cell(setting.alpha)},
               {"lambda", setting.lambda},
               {"agents", job.agents},
               {job.rules.counts_steps ? "steps" : "episodes", job.points.back()},
               {"features", problem.feature_count}};
  };
  run.print(format_summary(tabulate(job.settings, row), {}, std::ssize(job.settings)));
  run.print_forecast(learning.forecast());
  return ExitStatus::done;
}

ExitStatus execute_learn(const Options& options, Run& run) {
  LearnSettings settings = read_learn_settings(options);
  const Mdp mdp = read_environment(options);
  add_coordinates(options, mdp, {&settings.features, 1});
  const LearnProblem problem(mdp, settings);
  run.expect(learning_size(problem.job));
  const Learning learning(problem, run.executor());
  if (options.flag("dry-run")) return describe_learning(problem, learning, run);
  const bool pictures_track = mdp.track && !options.flag("no-plots");
  std::set<std::string> files = {"results.csv", "weights.csv"};
  std::vector<std::string> plot_names = learn_plot_names(problem);
  if (pictures_track) {
    files.insert({"track.csv", "route.csv"});
    plot_names.emplace_back("track");
  }
  if (plots_a_selection(problem)) files.insert(plotted_file);
  if (problem.job.settings.size() > 1) files.insert(sensitivity_file);
  run.open_folder(files, plot_names);
  if (run.had_finished()) return ExitStatus::done;

  const std::vector<SettingResult> results = learning.run();
  if (!run.write_results(
          {{"results.csv", curve_table(problem, results)}, {"weights.csv", weight_table(problem, results)}}))
    return ExitStatus::done;
  if (files.contains(plotted_file)) run.write_table(plotted_file, plotted_table(problem, results));
  if (files.contains(sensitivity_file)) run.write_table(sensitivity_file, sensitivity_table(problem, results));
  std::vector<Plot> plots = learn_plots(problem, results);
  if (pictures_track) plots.push_back(picture_track(problem, results, run));
  run.draw(plots);
  run.print(summarise_learning(problem, results));
  return ExitStatus::done;
}

}  // namespace

Command learn_command() {
  const std::vector<OptionSpec> what = {
      {"algo", "NAME", "true-value, mc, td, residual, lstd or rlstd to evaluate; q, sarsa or residual-q to control",
       "td"},
      {"features", "SPEC|FILE",
       "tabular, aggregate:d=, hat:d=, rbf:d=,width=, tile:tilings=,tiles=, poly:degree=, fourier:order=, random:d=, "
       "or a matrix",
       "tabular"},
      coordinates_option(),
      {"policy", "NAME|FILE", "The policy to evaluate: optimal (the default), random, or a file"},
      {"agents", "A", "Independent learners for each setting", "1024"}};
  const std::vector<OptionSpec> details = {
      {"sampling", "NAME", "trajectory, or iid draws from the visit distribution", "trajectory"},
      {"hidden", "H", "Learn a network with H hidden units on top of the features"},
      {"replay", "K", "Also relearn K stored transitions a step"},
      {"replay-size", "M", "The latest transitions that are stored", "10000"},
      {"ridge", "R", "LSTD starts from R times each feature's mean square", "1e-8"},
      {"points", "K", "Points on each curve", "25"},
      {"log-points", "", "Space the points evenly on a logarithmic axis"},
      {"greedy-agents", "K",
       "Greedy policies evaluated before the last point (default: A/64, from 8 to 256); 0 for none at all"}};
  return {"learn", "Run many independent learners, and measure them against exact answers",
          "qflip learn --env racetrack --algo td --lambda 0,0.9 --alpha 0.1,0.01 --features rbf:d=100,width=2",
          concatenate({environment_options(), what, learner_options(), details, long_run_options()}), execute_learn};
}

}  // namespace qflip

#include "host/experiments/commands.hpp"
#include "host/experiments/learn/fields.hpp"
#include "host/experiments/learn/plots.hpp"
#include "host/experiments/mdp_fields.hpp"
#include "host/plots/draw.hpp"
#include "host/plots/track_picture.hpp"

namespace qflip {
namespace {

LearnSettings read_learn_settings(const Options& options) {
  LearnSettings settings = read_learner(options, learn_members());
  settings.features = parse_feature_spec(options.text("features"));
  settings.iid = options.choice<bool>("sampling");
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
  run.add_table("track.csv", track_cell_table(mdp, value, [&](int state) { return problem.state_shares[state]; }));
  run.add_table("route.csv", route_table(mdp, policy));
  return track_plot(*mdp.track, best ? "Values of the mean weights, by visit; " + describe_setting(problem, *best)
                                     : "True values, by visit");
}

void describe_learning(const LearnProblem& problem, const Learning& learning, Run& run) {
  const LearnJob& job = problem.job;
  const auto row = [&](const LearnerSetting& setting) {
    return Row{{"alpha", is_least_squares(job.algorithm) ? Cell() : Cell(setting.alpha)},
               {"lambda", setting.lambda},
               {"agents", job.agents},
               {job.rules.counts_steps ? "steps" : "episodes", job.points.back()},
               {"features", problem.feature_count}};
  };
  run.add_summary(format_summary(tabulate(job.settings, row), {}, std::ssize(job.settings)));
  run.add_forecast(learning.forecast());
}

void execute_learn(const Options& options, Run& run) {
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
  if (!run.begin(files, plot_names)) return;

  const std::vector<SettingResult> results = learning.run();
  if (!run.add_results(
          {{"results.csv", curve_table(problem, results)}, {"weights.csv", weight_table(problem, results)}}))
    return;
  if (files.contains(plotted_file)) run.add_table(plotted_file, plotted_table(problem, results));
  if (files.contains(sensitivity_file)) run.add_table(sensitivity_file, sensitivity_table(problem, results));
  std::vector<Plot> plots = learn_plots(problem, results);
  if (pictures_track) plots.push_back(picture_track(problem, results, run));
  draw(run, plots);
  run.add_summary(summarise_learning(problem, results));
}

}  // namespace

Command learn_command() {
  return {{"learn", "Run many independent learners, and measure them against exact answers",
           "qflip learn --env racetrack --algo td --lambda 0,0.9 --alpha 0.1,0.01 --features rbf:d=100,width=2",
           concatenate({environment_fields(), fields_of(learn_members()), long_run_fields()})},
          execute_learn};
}

}  // namespace qflip

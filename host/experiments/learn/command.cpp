#include "host/experiments/commands.hpp"
#include "host/experiments/learn/baird.hpp"
#include "host/experiments/learn/fields.hpp"
#include "host/experiments/learn/learned_values.hpp"
#include "host/experiments/learn/summary.hpp"
#include "host/experiments/mdp_fields.hpp"
#include "host/experiments/track_tables.hpp"
#include "host/input/file.hpp"

namespace qflip {
namespace {

// With more settings than this, plotted.csv has the curves of the best.
constexpr std::size_t most_plotted = 8;

// Without the option, the environment chooses.
std::vector<FeatureSpec> read_feature_sets(const Options& options, const Mdp& mdp) {
  if (!options.given("features")) return {{}};
  std::vector<FeatureSpec> specs;
  std::set<std::string> seen;
  for (const std::string& text : options.inputs("features")) {
    const bool own = is_baird(mdp) && lowercase(text) == baird_name;
    for (const FeatureSpec& spec : own ? std::vector<FeatureSpec>{{.text = baird_name}} : parse_feature_specs(text)) {
      if (seen.insert(feature_label(spec)).second) specs.push_back(spec);
    }
  }
  return specs;
}

ComparisonSettings read_comparison(const Options& options) {
  ComparisonSettings settings{.algorithms = {}, .shared = read_learner(options, learn_members())};
  for (const int place : options.choices("algo")) {
    if (std::ranges::count(settings.algorithms, all_rules[place].algorithm) == 0)
      settings.algorithms.push_back(all_rules[place].algorithm);
  }
  settings.shared.iid = options.choice<bool>("sampling");
  settings.shared.measures_rmspbe = true;
  options.allow_only_if(settings.shared.replay > 0, "replay-size", "with `replay`");
  options.allow_only_if(std::ranges::any_of(settings.algorithms, is_least_squares), "ridge",
                        "to `algo` " + rules_with(Trait::least_squares));
  (void)settings.methods();  // so that bad options are refused before a large MDP is read
  return settings;
}

// The first problem of each feature set, by the name of its file. One that is an input of the run stays as it is.
std::vector<std::pair<std::string, const LearnProblem*>> feature_files(const std::vector<Contender>& contenders,
                                                                       const Options& options) {
  std::vector<std::pair<std::string, const LearnProblem*>> files;
  for (const auto [problem, index] : contenders) {
    if (!files.empty() && files.back().second->features_label == problem->features_label) continue;
    const bool alone = contenders.back().problem->features_label == contenders[0].problem->features_label;
    files.emplace_back(fmt::format("features{}.{}", alone ? "" : fmt::format("-{}", files.size()),
                                   problem->job.features.kind == FeatureKind::dense ? "npy" : "npz"),
                       problem);
  }
  const std::filesystem::path folder = options.optional_text("out").value_or("");
  std::erase_if(files, [&](const auto& file) { return !folder.empty() && was_read(folder / file.first); });
  return files;
}

std::set<std::string> files_of(const std::vector<Contender>& contenders, const Options& options) {
  const LearnProblem& first = *contenders[0].problem;
  std::set<std::string> files = {"results.csv", "weights.csv", "ranking.csv", "values.csv"};
  if (first.mdp.track) files.insert({"track.csv", "route.csv"});
  if (first.settings.weight_curves) files.insert("weight_curves.csv");
  if (contenders.size() > 1) files.insert("sensitivity.csv");
  if (contenders.size() > most_plotted) files.insert("plotted.csv");
  for (const auto& [file, problem] : feature_files(contenders, options)) files.insert(file);
  return files;
}

void add_rankings(const Standings& standings, const Table& curves, Run& run) {
  run.add_table("ranking.csv", standings.table());
  if (standings.order.size() > 1) run.add_table("sensitivity.csv", sensitivity_table(standings.contenders, curves));
  if (standings.order.size() <= most_plotted) return;
  std::vector<int> best(standings.order.begin(), standings.order.begin() + most_plotted);
  std::ranges::sort(best);
  run.add_table("plotted.csv", curves_of(best, curves, curves.rows / std::ssize(standings.order)));
}

void add_values_and_features(const LearnComparison& comparison, const Standings& standings, Run& run) {
  const std::vector<int> settings = settings_with_values(standings);
  run.add_table("values.csv", value_table(comparison, standings, settings));
  if (settings.size() < standings.order.size())
    run.add_summary(fmt::format("values.csv has room for the best {} of the settings.\n", settings.size()));
  Int64 room = Int64{1} << 30;
  for (const auto& [file, light] : feature_files(standings.contenders, run.options())) {
    const std::shared_ptr<const LearnProblem> problem = comparison.whole(*light);
    room -= problem->bytes();
    if (room < 0) return run.add_summary(fmt::format("From {} on, the features are too large to write.\n", file));
    run.add_array(file, feature_array(problem));
  }
}

// Shows the mean weights of the best setting or, if there are none to show, the true values.
void add_track_tables(const LearnComparison& comparison, const Standings& standings, Run& run) {
  const std::shared_ptr<const LearnProblem> whole = comparison.whole(*standings.contenders[standings.order[0]].problem);
  const LearnProblem& problem = *whole;
  const Mdp& mdp = problem.mdp;
  const FeatureTable& features = problem.job.features;
  const bool learned = problem.settings.hidden == 0 && standings.best();
  const std::vector<double> weights = mean_weights(standings.results[standings.order[0]]);
  const Policy policy = learned && problem.controls() ? greedy_policy_of(problem, weights) : problem.policy;
  const auto value = [&](int state) {
    if (!learned) return problem.controls() ? problem.optimal->value(state) : problem.job.true_values[state];
    if (!problem.controls()) return linear_value(features, {state}, weights);
    std::vector<Choice> greedy;
    policy(state, greedy);
    return linear_value(features, site_of_pair(mdp, features, state, greedy[0].pair), weights);
  };
  run.add_table("track.csv", track_cell_table(mdp, value, [&](int state) { return problem.state_shares[state]; }));
  run.add_table("route.csv", route_table(mdp, policy));
}

void execute_learn(const Options& options, Run& run) {
  ComparisonSettings settings = read_comparison(options);
  const Mdp mdp = read_environment(options);
  settings.features = read_feature_sets(options, mdp);
  add_coordinates(options, mdp, settings.features);
  const LearnComparison comparison(mdp, settings);
  const std::vector<Contender>& contenders = comparison.contenders();
  run.expect(comparison.size());
  if (options.flag("dry-run")) {
    run.add_summary(list_contenders(contenders) + describe_stability(contenders));
    return run.add_forecast(comparison.forecast(run.executor()));
  }
  comparison.plan(run.executor());
  if (!run.begin(files_of(contenders, options))) return;
  run.add_summary(describe_stability(contenders));

  const std::vector<SettingResult> results = comparison.run(run.executor());
  const Table curves = curve_table(contenders, results);
  if (!run.add_results({{"results.csv", curves}, {"weights.csv", weight_table(contenders, results)}})) return;
  if (settings.shared.weight_curves) run.add_table("weight_curves.csv", weight_curve_table(contenders, results));
  const Standings standings(contenders, results);
  add_rankings(standings, curves, run);
  run.add_summary(summarise_learning(standings));
  add_values_and_features(comparison, standings, run);
  if (mdp.track) add_track_tables(comparison, standings, run);
}

}  // namespace

Command learn_command() {
  return {{"learn", "Compare learning rules over many independent learners, against exact answers",
           "qflip learn --env racetrack --algo td,lstd --lambda 0,0.9 --alpha 0.1,0.01 --features rbf:d=100,width=2",
           concatenate({environment_fields(), fields_of(learn_members()), long_run_fields()})},
          execute_learn};
}

}  // namespace qflip

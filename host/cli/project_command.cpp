#include "host/cli/command.hpp"
#include "host/cli/feature_options.hpp"
#include "host/cli/mdp_options.hpp"
#include "host/experiments/learn/learning.hpp"
#include "host/experiments/project/outputs.hpp"

namespace qflip {
namespace {

std::vector<OptionSpec> learned_target_options() {
  return concatenate({{{"learners", "L", "Learned tables that the trials are spread over", "10"},
                       {"algo", "NAME", "q, sarsa or residual-q", "q"}},
                      learner_options()});
}

LearnSettings read_target_learner(const Options& options) {
  LearnSettings settings = with_target_defaults(read_learner(options));
  settings.points = 1;
  settings.algorithm = options.choice<Algorithm>("algo", algorithm_names);
  settings.agents = options.number<Int64>("learners", Range::counts(1, 10'000));
  if (!learns_control(settings.algorithm)) throw InputError("`algo`: a Q-table needs q, sarsa or residual-q");
  if (settings.alphas.size() > 1 || settings.lambdas.size() > 1)
    throw InputError("`alpha` and `lambda` take one value each here");
  return settings;
}

void refuse_unused_options(const Options& options, bool learned, Weighting weighting) {
  const bool has_table = options.given("q");
  if (has_table == options.given("env"))
    throw InputError("give one of `env` (an environment) and `q` (your own table)");
  for (const OptionSpec& spec : concatenate({environment_options(), {{"target"}, {"weighting"}}}))
    options.allow_only_if(!has_table, spec.name, "with `env`");
  for (const char* name : {"sense", "weights"}) options.allow_only_if(has_table, name, "with `q`");
  for (const OptionSpec& spec : learned_target_options()) {
    options.allow_only_if(learned || (spec.name == "epsilon" && weighting == Weighting::visits), spec.name,
                          "with `target` learned");
  }
}

void report(const Mdp& mdp, const std::vector<QTable>& tables, const std::vector<ProjectResult>& results,
            const Table& damage, double regret_threshold, Run& run) {
  // In this order, which puts the policy's value beside the optimal one.
  const auto summary_row = [&](Int64 index) {
    const Row whole = damage.row(index);
    Row row;
    for (const std::string_view name :
         {"d", "width", "trials", "rank_min", "rel_sq_error_mean", "flip_mean", "changed_mean", "regret_mean",
          "regret_over_mean", "never_finish", "policy_value_median", "optimal_value"})
      std::ranges::copy_if(whole, std::back_inserter(row), [&](const auto& cell) { return cell.first == name; });
    return row;
  };
  run.print(format_summary({damage.rows, summary_row}));
  if (results.size() > 1 || results.front().only_fit.q.empty()) return;
  const std::vector<Row> worst = worst_states(mdp, tables.front(), results.front().only_fit, regret_threshold);
  run.write_table("worst_states.csv", tabulate(worst, std::identity{}));
  run.print("\nThe states that suffer most:\n" +
            format_summary({std::min<Int64>(5, std::ssize(worst)), [&](Int64 k) { return worst[k]; }}));
}

ExitStatus describe_fits(const GivenTable& subject, const std::vector<FeatureSpec>& specs,
                         const ProjectSettings& settings, const std::optional<Learning>& learning, Run& run) {
  const auto row = [&](const FeatureSpec& spec) {
    std::vector<std::string> parameters;
    for (const auto& [name, value] : spec.parameters) parameters.push_back(fmt::format("{}={}", name, value));
    return Row{{"features", parameters.empty() ? spec.text : fmt::format("{}", fmt::join(parameters, ","))},
               {"pairs", subject.mdp.pairs()},
               {"trials", spec.is_random() ? Cell(settings.trials) : Cell("one a table")}};
  };
  run.print(format_summary(tabulate(specs, row), {}, std::ssize(specs)));
  Forecast total = learning ? learning->forecast() : Forecast{};
  run.print_forecast(total += forecast_project(subject.mdp, {subject.table}, specs, settings, run.executor()));
  return ExitStatus::done;
}

ExitStatus execute_project(const Options& options, Run& run) {
  constexpr std::array<std::string_view, 2> targets = {"exact", "learned"};
  constexpr std::array<std::string_view, 2> weightings = {"uniform", "visits"};
  constexpr std::array<std::string_view, 2> senses = {"cost", "reward"};
  const bool learned = options.choice<bool>("target", targets);
  const auto weighting = options.given("weighting") ? options.choice<Weighting>("weighting", weightings)
                                                    : (learned ? Weighting::visits : Weighting::uniform);
  refuse_unused_options(options, learned, weighting);
  std::vector<FeatureSpec> specs = parse_feature_specs(options.text("features"));
  ProjectSettings settings{options.number<Int64>("trials", {1, 4e9, true}), options.number("regret", {0, 1e300}),
                           options.seed()};

  GivenTable subject = options.given("q") ? read_table(options.text("q"), options.choice<bool>("sense", senses),
                                                       options.optional_text("weights"), options.text("features"))
                                          : GivenTable{read_environment(options)};
  const Mdp& mdp = subject.mdp;
  add_coordinates(options, mdp, specs);
  for (const FeatureSpec& spec : specs) check_features(mdp, spec);
  // Read now, so that its checksum is part of the run's identity.
  if (specs[0].family == Family::file)
    settings.file_features =
        std::make_shared<const FeatureTable>(make_features(mdp, specs[0], Domain::pairs, settings.seed));
  std::optional<LearnProblem> problem;
  std::optional<Learning> learning;
  if (learned) {
    problem.emplace(mdp, read_target_learner(options));
    if (settings.trials < problem->job.agents)
      throw InputError("`trials`: expected at least one for each of the {} learners", problem->job.agents);
  }
  JobSize size = learned ? learning_size(problem->job) : JobSize{};
  double fitting = 0;
  for (const FeatureSpec& spec : specs) fitting += project_cost(mdp, learned ? problem->job.agents : 1, spec, settings);
  size.cost += fitting;
  run.expect(size);
  if (learned) learning.emplace(*problem, run.executor());
  // A dry run times the fits on the exact table.
  if (options.given("env") && (!learned || options.flag("dry-run"))) {
    subject.table =
        exact_table(mdp, weighting, options.optional_number("epsilon", learn_limits::share).value_or(target_epsilon));
  }
  if (options.flag("dry-run")) return describe_fits(subject, specs, settings, learning, run);
  run.executor().progress.expect(fitting);
  const std::vector<Plot> plots = project_plots(mdp, specs, settings.regret_threshold);
  run.open_folder({"results.csv", "worst_states.csv"}, names_of(plots));
  if (run.had_finished()) return ExitStatus::done;

  std::vector<QTable> tables = {std::move(subject.table)};
  if (learned) {
    const SettingResult learners = learning->run().front();
    if (run.cut_short()) return ExitStatus::done;
    tables = learned_tables(mdp, learners, weighting);
  }
  const std::vector<ProjectResult> results = project(mdp, tables, specs, settings, run.executor());
  std::optional<double> optimal_value;
  if (options.given("env")) optimal_value = learned ? problem->start_value : start_value(mdp, tables.front());
  const Table damage = damage_table(mdp, results, optimal_value);
  if (!run.write_results({{"results.csv", damage}})) return ExitStatus::done;
  run.print(describe_coordinates(mdp, specs[0]));
  report(mdp, tables, results, damage, settings.regret_threshold, run);
  run.draw(plots);
  return ExitStatus::done;
}

}  // namespace

Command project_command() {
  const std::vector<OptionSpec> own = {
      {"features", "SPEC|FILE", "As for learn; a parameter may be a list, as in rbf:d=50,100,width=1:3:0.5"},
      coordinates_option(),
      {"trials", "T", "Feature sets of a random family", "1000"},
      {"regret", "R", "Count the states whose fitted action is worse by more than this", "0.3"},
      {"q", "FILE",
       "Your own table, instead of `env`: a row for each state, a column for each action, or solve's q.csv"},
      {"sense", "NAME", "With `q`: cost or reward"},
      {"weights", "FILE", "With `q`: a weight for each state"},
      {"target", "NAME", "exact Q-values, or learned ones (with epsilon 0.3 and 30000 episodes by default)", "exact"},
      {"weighting", "NAME", "uniform or visits (default: uniform if exact, visits if learned)"}};
  return {"project", "Fit Q-values by least squares, and see what that does to the policy",
          "qflip project --env racetrack --features rbf:d=100,width=1 --trials 1000",
          concatenate({environment_options(), own, learned_target_options(), long_run_options()}), execute_project};
}

}  // namespace qflip

#include "host/experiments/commands.hpp"
#include "host/experiments/learn/fields.hpp"
#include "host/experiments/learn/learning.hpp"
#include "host/experiments/mdp_fields.hpp"
#include "host/experiments/project/outputs.hpp"

namespace qflip {
namespace {

std::vector<Field> learned_target_fields() {
  return concatenate(
      {{number_field("learners", "L", Range::counts(1, 10'000), "Learned tables that the trials are spread over", "10"),
        choice_field("algo", rule_names(), "The rule that learns them, which must be one of control", "q")},
       fields_of(learner_members())});
}

LearnSettings read_target_learner(const Options& options) {
  LearnSettings settings = with_target_defaults(read_learner(options, learner_members()));
  settings.points = 1;
  settings.algorithm = options.choice<Algorithm>("algo");
  settings.agents = options.number<Int64>("learners");
  if (!learns_control(settings.algorithm) || !settings.rule_has(Trait::step_size))
    throw InputError("`algo`: a Q-table needs a rule of control that takes steps, such as q, sarsa or residual-q");
  if (settings.combinations() > 1) throw InputError("`alpha`, `lambda` and `alpha-decay` take one value each here");
  return settings;
}

void refuse_unused_options(const Options& options, bool learned, Weighting weighting) {
  const bool has_table = options.given("q");
  if (has_table == options.given("env"))
    throw InputError("give one of `env` (an environment) and `q` (your own table)");
  for (const Field& spec : concatenate({environment_fields(), {{"target"}, {"weighting"}}}))
    options.allow_only_if(!has_table, spec.name, "with `env`");
  for (const char* name : {"sense", "weights"}) options.allow_only_if(has_table, name, "with `q`");
  for (const Field& spec : learned_target_fields()) {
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
  run.add_summary(format_summary({damage.rows, summary_row}));
  if (results.size() > 1 || results.front().only_fit.q.empty()) return;
  const std::vector<Row> worst = worst_states(mdp, tables.front(), results.front().only_fit, regret_threshold);
  run.add_table("worst_states.csv", tabulate(worst, std::identity{}));
  run.add_summary("\nThe states that suffer most:\n" +
                  format_summary({std::min<Int64>(5, std::ssize(worst)), [&](Int64 k) { return worst[k]; }}));
}

void describe_fits(const GivenTable& subject, const std::vector<FeatureSpec>& specs, const ProjectSettings& settings,
                   const std::optional<Learning>& learning, Run& run) {
  const auto row = [&](const FeatureSpec& spec) {
    std::vector<std::string> parameters;
    for (const auto& [name, value] : spec.parameters) parameters.push_back(fmt::format("{}={}", name, value));
    return Row{{"features", parameters.empty() ? spec.text : fmt::format("{}", fmt::join(parameters, ","))},
               {"pairs", subject.mdp.pairs()},
               {"trials", spec.is_random() ? Cell(settings.trials) : Cell("one a table")}};
  };
  run.add_summary(format_summary(tabulate(specs, row), {}, std::ssize(specs)));
  Forecast total = learning ? learning->forecast() : Forecast{};
  run.add_forecast(total += forecast_project(subject.mdp, {subject.table}, specs, settings, run.executor()));
}

void execute_project(const Options& options, Run& run) {
  const bool learned = options.choice<bool>("target");
  const auto weighting = options.given("weighting") ? options.choice<Weighting>("weighting")
                                                    : (learned ? Weighting::visits : Weighting::uniform);
  refuse_unused_options(options, learned, weighting);
  std::vector<FeatureSpec> specs = parse_feature_specs(options.text("features"));
  ProjectSettings settings{options.number<Int64>("trials"), options.number("regret"), options.seed()};

  GivenTable subject = options.given("q") ? read_table(options.text("q"), options.choice<bool>("sense"),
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
    subject.table = exact_table(mdp, weighting, options.optional_number("epsilon").value_or(target_epsilon));
  }
  if (options.flag("dry-run")) return describe_fits(subject, specs, settings, learning, run);
  run.executor().progress.expect(fitting);
  if (!run.begin({"results.csv", "worst_states.csv", "fitted_q.csv"})) return;

  std::vector<QTable> tables = {std::move(subject.table)};
  if (learned) {
    const SettingResult learners = learning->run().front();
    if (run.cut_short()) return;
    tables = learned_tables(mdp, learners, weighting);
  }
  const std::vector<ProjectResult> results = project(mdp, tables, specs, settings, run.executor());
  std::optional<double> optimal_value;
  if (options.given("env")) optimal_value = learned ? problem->start_value : start_value(mdp, tables.front());
  const Table damage = damage_table(mdp, results, optimal_value);
  if (!run.add_results({{"results.csv", damage}})) return;
  if (const Table fitted = fitted_q_table(mdp, tables.front(), results); fitted.rows > 0)
    run.add_long_table("fitted_q.csv", fitted);
  run.add_summary(describe_coordinates(mdp, specs[0]));
  report(mdp, tables, results, damage, settings.regret_threshold, run);
}

}  // namespace

Command project_command() {
  const std::vector<Field> own = {
      {"features", FieldType::input, "SPEC|FILE",
       "As for learn; a parameter may be a list, as in rbf:d=50,100,width=1:3:0.5"},
      coordinates_field(),
      number_field("trials", "T", Range::counts(1, 4e9), "Feature sets of a random family", "1000"),
      number_field("regret", "R", {0, 1e300}, "Count the states whose fitted action is worse by more than this", "0.3"),
      {"q", FieldType::input, "FILE",
       "Your own table, instead of `env`: a row for each state, a column for each action, or solve's q.csv"},
      choice_field("sense", {"cost", "reward"}, "With `q`, what its values are"),
      {"weights", FieldType::input, "FILE", "With `q`: a weight for each state"},
      choice_field("target", {"exact", "learned"},
                   "The Q-values to fit; learners have epsilon 0.3 and 30000 episodes by default", "exact"),
      choice_field("weighting", {"uniform", "visits"},
                   "Of the states; by default uniform if exact, and visits if learned")};
  return {{"project", "Fit Q-values by least squares, and see what that does to the policy",
           "qflip project --env racetrack --features rbf:d=100,width=1 --trials 1000",
           concatenate({environment_fields(), own, learned_target_fields(), long_run_fields()})},
          execute_project};
}

}  // namespace qflip

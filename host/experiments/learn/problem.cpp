#include "host/experiments/learn/problem.hpp"

#include <algorithm>
#include <numeric>

#include "host/errors.hpp"
#include "host/experiments/learn/baird.hpp"
#include "host/experiments/learn/dynamics.hpp"
#include "host/experiments/learn/linear_answers.hpp"
#include "host/experiments/learn/step_sizes.hpp"
#include "host/input/file.hpp"
#include "host/model/exact/policy_dynamics.hpp"
#include "host/model/features/features.hpp"

namespace qflip {
namespace {

constexpr int most_pairs_judged_on_gpu = 1 << 17;
constexpr double most_work_judged_on_gpu = 1e8;  // multiplications for one policy, which one block does in one launch
// Cuts the episodes of a learner that could otherwise circle for ever.
constexpr Int64 endless_episode_cap = 1000;
constexpr Int64 control_episode_cap = 10'000;

// A batch rule forgets what it no longer stores, so one episode that runs to the cut must not push out the rest.
constexpr int usual_batch_size = 10 * control_episode_cap;
constexpr Int64 usual_refits = 25;
constexpr int usual_batch_iterations = 20;

bool has_baird_features(const LearnProblem& problem) {
  return is_baird(problem.mdp) && problem.settings.features.text == baird_name;
}

void require_room_for_network(double inputs, int hidden) {
  Range{0, most_weights}.require("`hidden` times the number of features", (inputs + 3) * hidden);
}

void set_features(LearnProblem& problem) {
  const Mdp& mdp = problem.mdp;
  FeatureSpec& spec = problem.settings.features;
  const Domain domain = problem.controls() ? Domain::pairs : Domain::states;
  if (spec.text.empty() && spec.family == Family::tabular) spec.text = is_baird(mdp) ? baird_name : "tabular";
  if (problem.settings.hidden > 0) require_room_for_network(count_features(mdp, spec, domain), problem.settings.hidden);
  FeatureTable& features = problem.job.features;
  features =
      has_baird_features(problem) ? baird_features(domain) : make_features(mdp, spec, domain, problem.settings.seed);
  problem.features_label = feature_label(spec);
  problem.feature_count = features.blocks() * features.columns;
}

// As the user gives them: by copy and then feature, in the MDP's sense. Empty for zeros.
std::vector<double> read_first_weights(const LearnProblem& problem) {
  constexpr Range allowed{-1e100, 1e100};
  const std::optional<std::string>& init = problem.settings.init;
  std::vector<double> weights;
  if (!init) {
    if (!has_baird_features(problem) || problem.settings.hidden > 0 || !problem.settings.rule_has(Trait::step_size))
      return {};
    for (int copy = 0; copy < problem.job.features.blocks(); ++copy)
      weights.insert(weights.end(), baird_first_weights.begin(), baird_first_weights.end());
  } else if (const std::optional<double> number = to_number(trim(*init))) {
    weights.assign(problem.feature_count, *number);
  } else if (input_exists(*init)) {
    weights = read_vector(*init, problem.feature_count);
  } else {
    throw InputError("`init`: expected a number or a file, but there is no file {}", quote(*init));
  }
  if (std::ssize(weights) != problem.feature_count) {
    throw InputError("`init`: expected {} weights, one for each feature of {}, but found {}", problem.feature_count,
                     quote(problem.features_label), weights.size());
  }
  for (const double weight : weights) allowed.require("`init`", weight);
  return weights;
}

void set_first_weights(LearnProblem& problem) {
  const std::vector<double> given = read_first_weights(problem);
  const FeatureTable& features = problem.job.features;
  if (given.empty()) return;
  problem.job.first_weights.resize(Int64{features.blocks()} * features.stride());
  for (Int64 k = 0; k < std::ssize(given); ++k)
    problem.job.first_weights[k / features.columns * features.stride() + k % features.columns] =
        problem.mdp.shown(given[k]);
}

void set_evaluation_targets(const Policies& policies, LearnProblem& problem) {
  const Chain& chain = policies.evaluated();
  if (problem.off_policy && !problem.settings.rule_has(Trait::behaviour)) {
    throw InputError("`algo` {} learns only on policy, and {} has a behaviour of its own; use {}",
                     rule_info(problem.settings.algorithm).name, problem.mdp.name, rules_with(Trait::behaviour));
  }
  problem.job.true_values = policies.true_values;
  for (int node = 1; node < chain.nodes(); ++node) {
    const int state = chain.state_at(node);
    if (policies.state_shares[state] > 0)
      problem.targets.push_back({{state}, policies.state_shares[state], policies.true_values[state]});
  }
  problem.job.dynamics = dynamics_of_policies(problem.mdp, policies);
}

void set_control_targets(LearnProblem& problem) {
  const Mdp& mdp = problem.mdp;
  std::vector<Choice> choices;
  for (int state = 0; state < mdp.states; ++state) {
    if (problem.state_shares[state] == 0) continue;
    choices.clear();
    problem.policy(state, choices);
    for (const auto [pair, probability] : choices) {
      problem.targets.push_back({site_of_pair(mdp, problem.job.features, state, pair),
                                 problem.state_shares[state] * probability, problem.optimal->q(pair)});
    }
  }
  problem.job.dynamics = dynamics_of_pairs(mdp);
}

Int64 episode_cap(const LearnProblem& problem, const Chain& chain) {
  const LearnSettings& settings = problem.settings;
  const bool needs_ends = settings.rule_has(Trait::needs_ends);
  if (needs_ends && !chain.surely_ends()) {
    throw InputError("`algo` {} needs episodes that end, but on {} this {}'s may not; use `algo` td",
                     rule_info(settings.algorithm).name, problem.mdp.name, problem.off_policy ? "behaviour" : "policy");
  }
  const bool waits_for_ends = !settings.counts_steps() || settings.rule_has(Trait::offline);
  Int64 cap = INT64_MAX;
  if (problem.needs_restarts || (!chain.surely_ends() && waits_for_ends)) cap = endless_episode_cap;
  if (problem.controls() && chain.can_end()) cap = control_episode_cap;
  cap = settings.iid ? 1 : settings.max_episode_steps.value_or(cap);
  if ((needs_ends || (cap == INT64_MAX && waits_for_ends)) &&
      problem.job.episode_length > learn_limits::episode_length) {
    throw InputError(
        "this policy's episodes take {:.3g} steps on average, which is too long to wait for; use `algo` td with "
        "`steps` or `max-episode-steps`",
        problem.job.episode_length);
  }
  return cap;
}

struct FeatureScale {
  double largest_sq_norm = 0;
  double mean_sq_norm = 0;
};

double sq_norm_of_row(const FeatureTable& features, int row) {
  double sum = 0;
  for_each_feature(features, row, [&](int, double x) { sum += x * x; });
  return sum;
}

// A step must be stable wherever a learner can go, also in states that have no weight in the long run.
double largest_reachable_sq_norm(const LearnProblem& problem, const Chain& chain) {
  const Mdp& mdp = problem.mdp;
  const FeatureTable& features = problem.job.features;
  double largest = 0;
  for (int node = 1; node < chain.nodes(); ++node) {
    const int state = chain.state_at(node);
    if (!problem.controls()) largest = std::max(largest, sq_norm_of_row(features, state));
    for (int pair = mdp.first_pair[state]; problem.controls() && pair < mdp.first_pair[state + 1]; ++pair)
      largest = std::max(largest, sq_norm_of_row(features, site_of_pair(mdp, features, state, pair).row));
  }
  return largest;
}

FeatureScale feature_scale(const LearnProblem& problem) {
  FeatureScale scale;
  for (const Probe& target : problem.targets) {
    const double sq_norm = sq_norm_of_row(problem.job.features, target.site.row);
    scale.largest_sq_norm = std::max(scale.largest_sq_norm, sq_norm);
    scale.mean_sq_norm += target.weight * sq_norm;
  }
  if (!(scale.mean_sq_norm > 1e-250 && scale.largest_sq_norm < 1e250)) {
    throw InputError("`features`: {} is {} on the states that the policy visits", quote(problem.settings.features.text),
                     scale.largest_sq_norm < 1 ? "zero" : "too large");
  }
  return scale;
}

// A stable learner's error is of the size of the values, of its first error, or of the costs that it samples, which may
// cancel in the values.
void set_error_measure(const Policies& policies, LearnProblem& problem) {
  LearnJob& job = problem.job;
  const bool uniform = problem.settings.error_weighting == ErrorWeighting::uniform;
  job.probes = problem.targets;
  double reported_scale = 0;
  double first_error = 0;
  for (Probe& probe : job.probes) {
    problem.value_scale = std::hypot(problem.value_scale, std::sqrt(probe.weight) * probe.truth);
    if (uniform) probe.weight = 1.0 / static_cast<double>(problem.visited);
    if (uniform) reported_scale = std::hypot(reported_scale, std::sqrt(probe.weight) * probe.truth);
    if (job.first_weights.empty()) continue;
    const double value = linear_value(job.features, probe.site, job.first_weights);
    first_error = std::hypot(first_error, std::sqrt(probe.weight) * (value - probe.truth));
  }
  if (!uniform) reported_scale = problem.value_scale;
  if (problem.settings.hidden == 0) problem.rmse_start = job.first_weights.empty() ? reported_scale : first_error;
  if (problem.settings.hidden > 0) first_error = 1;  // a network does not start at zero
  job.divergence_limit = 1e6 * (reported_scale + policies.typical_cost + first_error);
}

// α changes slowest. The decays, if they are left to the default, are filled in once the best fit is known.
void list_settings(const Policies& policies, FeatureScale scale, LearnProblem& problem) {
  const LearnSettings& settings = problem.settings;
  std::vector<LearnerSetting>& list = problem.job.settings;
  const auto combine = [&](const std::vector<double>& values, auto field) {
    if (values.empty()) return;
    std::vector<LearnerSetting> longer;
    for (const LearnerSetting& setting : list) {
      for (const double value : values) longer.emplace_back(setting).*field = value;
    }
    list = std::move(longer);
  };
  list = {{.n_step = settings.rule_has(Trait::n_step) ? usual_n_step : 1}};
  combine(settings.alphas, &LearnerSetting::alpha);
  combine(settings.lambdas, &LearnerSetting::lambda);
  combine(settings.decays(), &LearnerSetting::alpha_decay);
  combine(settings.etas, &LearnerSetting::eta);
  combine(settings.n_steps, &LearnerSetting::n_step);
  problem.exact.resize(list.size());
  if (!settings.alphas.empty() || !settings.rule_has(Trait::step_size)) return;
  const double largest = largest_reachable_sq_norm(problem, policies.acting);
  problem.steps_for_unweighted_states = largest > scale.largest_sq_norm;
  const double alpha = default_alpha(problem, policies, largest);
  for (LearnerSetting& setting : list) setting.alpha = alpha;
}

void set_step_decay(const Policies& policies, LearnProblem& problem) {
  const LearnSettings& settings = problem.settings;
  LearnJob& job = problem.job;
  job.rules.decays_by_episode = settings.decay_by_episode;
  if (settings.takes_default_decay()) {
    const StepDecay decay = default_decay(problem, policies);
    job.rules.decays_by_episode = decay.by_episode;
    for (LearnerSetting& setting : job.settings) setting.alpha_decay = decay.tau;
  }
  const bool decays_by_visit = job.settings[0].alpha_decay > 0 && !job.rules.decays_by_episode;
  job.rules.counts_visits = job.features.kind == FeatureKind::tabular && (decays_by_visit || settings.keeps_tables);
}

LearnerRules make_rules(const LearnProblem& problem, const Chain& chain, FeatureScale scale) {
  const LearnSettings& settings = problem.settings;
  const auto [start, end, decay] = settings.temperature.value_or(std::array{1.0, 1.0, 1.0});
  const bool batch = settings.rule_has(Trait::batch);
  return {.seed = settings.seed,
          .gamma = problem.mdp.gamma,
          .epsilon = settings.epsilon.value_or(usual_epsilon),
          .boltzmann = settings.temperature.has_value(),
          .start_temperature = start,
          .end_temperature = end,
          .temperature_decay = decay,
          .average = settings.average,
          .iid = settings.iid,
          .counts_steps = settings.counts_steps(),
          .max_episode_steps = episode_cap(problem, chain),
          .replay = settings.replay,
          .replay_size =
              batch ? settings.batch_size.value_or(usual_batch_size) : (settings.replay > 0 ? settings.replay_size : 0),
          .target_period = settings.target_period.value_or(0),
          .batch_period = batch ? settings.batch_period.value_or(divide_up(settings.length(), usual_refits)) : 0,
          .batch_iterations = batch ? settings.batch_iterations.value_or(usual_batch_iterations) : 0,
          .hidden = settings.hidden,
          .input_scale = 0.5 / std::sqrt(scale.mean_sq_norm),
          .precision = settings.precision};
}

// A network takes a table as sparse features.
void prepare_network(LearnProblem& problem) {
  LearnJob& job = problem.job;
  require_room_for_network(job.features.columns, job.rules.hidden);
  job.points.insert(job.points.begin(), 0);
  if (job.features.kind != FeatureKind::tabular) return;
  std::vector<int> all(job.features.columns);
  std::iota(all.begin(), all.end(), 0);
  job.features = select_columns(job.features, all);
}

void set_up(SharedAnswers& shared, LearnProblem& problem) {
  LearnSettings& settings = problem.settings;
  settings.check();
  set_features(problem);
  set_first_weights(problem);
  if (!shared.policies) shared.policies = std::make_shared<const Policies>(problem.mdp, settings);
  const Policies& policies = *shared.policies;
  const Chain& acting = policies.acting;
  problem.optimal = policies.optimal;
  problem.policy = policies.target;
  problem.state_shares = policies.state_shares;
  problem.start_value = policies.start_value;
  problem.can_end = problem.mdp.can_end();
  problem.off_policy = policies.off_policy.has_value();

  if (!acting.can_end() && !settings.episodes && !settings.steps) settings.steps = usual_steps;
  problem.job.points = settings.measuring_points();
  problem.job.episode_length = policies.visits.episode_length;
  problem.controls() ? set_control_targets(problem) : set_evaluation_targets(policies, problem);
  problem.visited = std::ssize(problem.targets);
  problem.needs_restarts = settings.counts_steps() && !acting.surely_ends() && !policies.one_walk_covers();
  set_error_measure(policies, problem);

  const FeatureScale scale = feature_scale(problem);
  problem.job.rules = make_rules(problem, acting, scale);
  list_settings(policies, scale, problem);
  if (settings.weight_curves) {
    Range{0, learn_limits::result_rows}.require("`weight-curves`: settings times points times features",
                                                settings.combinations() * settings.points * problem.feature_count);
  }
  settings.hidden > 0 ? prepare_network(problem) : add_linear_answers(shared, problem);
  set_step_decay(policies, problem);
  // A GPU marks the greedy actions of every state, where the host looks only at the states that a policy reaches.
  const double per_row = entries_per_row(problem.job.features);
  const double marking = problem.mdp.pairs() * std::max(1.0, per_row) * std::max(1, settings.hidden);
  if (problem.evaluates_greedy() && problem.mdp.pairs() <= most_pairs_judged_on_gpu &&
      marking <= most_work_judged_on_gpu && problem.job.dynamics.most_actions <= 64)
    problem.job.policy_dynamics = policy_dynamics_of(problem.mdp);
}

template <class... Vectors>
Int64 bytes_of(const Vectors&... vectors) {
  return ((std::ssize(vectors) * Int64{sizeof(typename Vectors::value_type)}) + ...);
}

template <class... Vectors>
void free_all(Vectors&... vectors) {
  ((vectors = Vectors()), ...);
}

}  // namespace

LearnProblem::LearnProblem(const Mdp& environment, const LearnSettings& asked, SharedAnswers& shared)
    : mdp(environment), settings(asked), job{.algorithm = asked.algorithm, .agents = asked.agents} {
  set_up(shared, *this);
}

LearnProblem::LearnProblem(const Mdp& environment, const LearnSettings& asked)
    : LearnProblem(environment, asked, *std::make_unique<SharedAnswers>()) {}

Int64 LearnProblem::greedy_agents_at(int point) const {
  if (!evaluates_greedy() || job.points[point] == 0) return 0;
  if (point + 1 == std::ssize(job.points)) return job.agents;
  return settings.greedy_agents.value_or(std::clamp<Int64>(job.agents / 64, 8, 256));
}

bool LearnProblem::controls_table_without_traces() const {
  return controls() && job.features.kind == FeatureKind::tabular && settings.hidden == 0 &&
         std::ranges::max(settings.lambdas) == 0;
}

Int64 LearnProblem::bytes() const {
  const Int64 features = bytes_of(job.features.values, job.features.column);
  return features + (all_features ? bytes_of(all_features->values, all_features->column) : 0) +
         bytes_of(job.policy_dynamics.outcomes, job.dynamics.rows, job.dynamics.slots, job.bellman_error.values,
                  job.bellman_error.column, job.probes, job.true_values, job.first_weights, targets, state_shares) +
         bytes_of(best_fit) * (1 + 2 * std::ssize(fixed_points));
}

void LearnProblem::lighten() {
  free_all(job.features.values, job.features.column, job.features.first_entry, job.dynamics, job.policy_dynamics,
           job.bellman_error, job.probes, job.true_values, job.first_weights, job.fixed_points, all_features, targets,
           state_shares, best_fit, fixed_points, policy);
}

}  // namespace qflip

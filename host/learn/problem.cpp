#include "host/learn/problem.hpp"

#include <algorithm>
#include <numeric>

#include "host/errors.hpp"
#include "host/features/features.hpp"
#include "host/learn/dynamics.hpp"
#include "host/learn/linear_answers.hpp"

namespace qflip {
namespace {

// Cuts the episodes of a learner that could otherwise circle for ever.
constexpr Int64 endless_episode_cap = 1000;
constexpr Int64 control_episode_cap = 10'000;
constexpr double usual_epsilon = 0.1;

void choose_policy(LearnProblem& problem) {
  const Mdp& mdp = problem.mdp;
  const std::string name = problem.settings.policy.value_or("optimal");
  Policy policy;
  if (lowercase(name) == "optimal") {
    problem.optimal = std::make_unique<OptimalValues>(mdp);
    policy = problem.optimal->policy();
  } else if (lowercase(name) == "random") {
    policy = random_policy(mdp);
  } else if (std::error_code unreadable; std::filesystem::exists(name, unreadable)) {
    policy = read_policy(mdp, name);
  } else {
    throw InputError("--policy: expected optimal, random or a file, but there is no file {}", quote(name));
  }
  problem.policy =
      with_exploration(mdp, policy, problem.settings.epsilon.value_or(problem.controls() ? usual_epsilon : 0));
  if (!problem.controls()) return;
  // Pairs that risk a dead end have no finite Q* to be measured against.
  problem.policy = [exploring = problem.policy, optimal = problem.optimal.get()](int state,
                                                                                 std::vector<Choice>& choices) {
    exploring(state, choices);
    std::erase_if(choices, [&](const Choice& choice) { return !std::isfinite(optimal->q(choice.pair)); });
    double total = 0;
    for (const Choice& choice : choices) total += choice.probability;
    for (Choice& choice : choices) choice.probability /= total;
  };
}

void set_evaluation_targets(const Chain& chain, const std::vector<double>& shares, LearnProblem& problem) {
  const Mdp& mdp = problem.mdp;
  const std::vector<double> values = chain.values();
  if (!std::isfinite(values[0])) {
    throw InputError(
        "--policy: on {} it {}, so its {} is infinite at gamma = 1; use a --gamma below 1, or another policy", mdp.name,
        chain.can_end() ? "may never finish" : "never finishes", mdp.maximises ? "total reward" : "cost");
  }
  problem.start_value = values[0];
  problem.job.true_values.resize(mdp.states);
  for (int node = 1; node < chain.nodes(); ++node) {
    problem.job.true_values[chain.state_at(node)] = values[node];
    if (shares[node] > 0) problem.targets.push_back({{chain.state_at(node)}, shares[node], values[node]});
  }
  problem.job.dynamics = dynamics_of_chain(mdp, chain, shares);
}

void set_control_targets(LearnProblem& problem) {
  const Mdp& mdp = problem.mdp;
  problem.start_value = problem.optimal->start_value();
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
  const bool is_mc = settings.algorithm == Algorithm::mc;
  if (is_mc && !chain.surely_ends()) {
    throw InputError("--algo mc needs episodes that end, but on {} this policy's may not; use --algo td",
                     problem.mdp.name);
  }
  Int64 cap = INT64_MAX;
  if (!chain.surely_ends() && !settings.counts_steps()) cap = endless_episode_cap;
  if (problem.controls() && chain.can_end()) cap = control_episode_cap;
  cap = settings.iid ? 1 : settings.max_episode_steps.value_or(cap);
  if ((is_mc || (cap == INT64_MAX && !settings.counts_steps())) &&
      problem.job.episode_length > learn_limits::episode_length) {
    throw InputError(
        "this policy's episodes take {:.3g} steps on average, which is too long to wait for; use --algo td with "
        "--steps or --max-episode-steps",
        problem.job.episode_length);
  }
  return cap;
}

struct FeatureScale {
  double largest_sq_norm = 0;
  double mean_sq_norm = 0;
};

FeatureScale feature_scale(const LearnProblem& problem) {
  FeatureScale scale;
  for (const Probe& target : problem.targets) {
    double sq_norm = 0;
    for_each_feature(problem.job.features, target.site.row, [&](int, double x) { sq_norm += x * x; });
    scale.largest_sq_norm = std::max(scale.largest_sq_norm, sq_norm);
    scale.mean_sq_norm += target.weight * sq_norm;
  }
  if (!(scale.mean_sq_norm > 1e-250 && scale.largest_sq_norm < 1e250)) {
    throw InputError("--features: {} is {} on the states that the policy visits", quote(problem.settings.features.text),
                     scale.largest_sq_norm < 1 ? "zero" : "too large");
  }
  return scale;
}

// One step then corrects at most a fixed share of its error, and the step has fallen tenfold by the end of the run.
void choose_step_sizes(LearnProblem& problem, FeatureScale scale) {
  const LearnSettings& settings = problem.settings;
  LearnerRules& rules = problem.job.rules;
  std::vector<double> alphas = settings.alphas;
  rules.alpha_decay = settings.alpha_decay.value_or(0);
  if (is_least_squares(settings.algorithm)) {
    alphas = {0};
  } else if (alphas.empty()) {
    const bool table = problem.job.features.kind == FeatureKind::tabular;
    const double episode = std::min(problem.job.episode_length, static_cast<double>(rules.max_episode_steps));
    const double lambda = settings.algorithm == Algorithm::mc ? 1 : std::ranges::max(settings.lambdas);
    const double trace_length = std::min(1 / (1 - rules.gamma * lambda), episode);
    const double steps = static_cast<double>(settings.length()) * (settings.counts_steps() ? 1 : episode);
    const double curvature = settings.hidden > 0 ? 2 + settings.hidden / 2.0 : scale.largest_sq_norm;
    double alpha = std::min(0.3, 0.6 / trace_length) / curvature;
    double decay = steps / (settings.algorithm == Algorithm::mc ? 100 : 10);  // returns are far noisier targets
    if (table) decay = std::max(10.0, decay / static_cast<double>(problem.targets.size()));
    if (table && problem.controls() && lambda == 0) std::tie(alpha, decay) = std::pair(1, 10);
    const auto rounded = [](double value) { return to_number(fmt::format("{:.2g}", value)).value(); };
    alphas = {rounded(alpha)};
    // The mean of the iterates does the work of a falling step.
    if (!settings.average) rules.alpha_decay = settings.alpha_decay.value_or(rounded(decay));
  }
  for (const double alpha : alphas) {
    for (const double lambda : settings.lambdas) problem.job.settings.push_back({alpha, lambda});
  }
}

LearnerRules make_rules(const LearnProblem& problem, const Chain& chain, FeatureScale scale) {
  const LearnSettings& settings = problem.settings;
  const auto [start, end, decay] = settings.temperature.value_or(std::array{1.0, 1.0, 1.0});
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
          .replay_size = settings.replay > 0 ? settings.replay_size : 0,
          .hidden = settings.hidden,
          .input_scale = 0.5 / std::sqrt(scale.mean_sq_norm)};
}

}  // namespace

LearnProblem::LearnProblem(const Mdp& environment, const LearnSettings& asked)
    : mdp(environment),
      settings(asked),
      job{.algorithm = asked.algorithm, .agents = asked.agents},
      state_shares(mdp.states) {
  settings.check();

  const auto require_room_for_network = [&](double inputs) {
    Range{0, most_weights}.require("--hidden times the number of features", (inputs + 3) * settings.hidden);
  };
  if (settings.hidden > 0) require_room_for_network(count_features(mdp, settings.features, Domain::states));
  job.features = make_features(mdp, settings.features, controls() ? Domain::pairs : Domain::states, settings.seed);
  feature_count = job.features.blocks() * job.features.columns;
  choose_policy(*this);

  const Chain chain(mdp, policy);
  if (!chain.can_end() && !settings.episodes && !settings.steps) settings.steps = usual_steps;
  job.points = settings.measuring_points();
  const Chain::Visits visits = chain.visits();
  job.episode_length = visits.episode_length;
  for (int node = 1; node < chain.nodes(); ++node) state_shares[chain.state_at(node)] = visits.shares[node];
  controls() ? set_control_targets(*this) : set_evaluation_targets(chain, visits.shares, *this);
  for (const Probe& target : targets)
    job.divergence_limit = std::max(job.divergence_limit, 1e6 * std::abs(target.truth));

  const FeatureScale scale = feature_scale(*this);
  job.rules = make_rules(*this, chain, scale);
  if (settings.hidden > 0) {
    require_room_for_network(job.features.columns);
    std::vector<int> all(job.features.columns);
    std::iota(all.begin(), all.end(), 0);
    job.features = select_columns(job.features, all);
  }
  choose_step_sizes(*this, scale);
  job.rules.counts_visits =
      job.features.kind == FeatureKind::tabular && (job.rules.alpha_decay > 0 || settings.keeps_tables);
  job.probes = targets;
  if (settings.hidden == 0) add_linear_answers(chain, visits.shares, *this);
}

}  // namespace qflip

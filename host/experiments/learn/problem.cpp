#include "host/experiments/learn/problem.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "host/errors.hpp"
#include "host/experiments/learn/dynamics.hpp"
#include "host/experiments/learn/linear_answers.hpp"
#include "host/experiments/learn/step_sizes.hpp"
#include "host/input/file.hpp"
#include "host/model/features/features.hpp"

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
  } else if (input_exists(name)) {
    policy = read_policy(mdp, name);
  } else {
    throw InputError("`policy`: expected optimal, random or a file, but there is no file {}", quote(name));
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
        "`policy`: on {} it {}, so its {} is infinite at gamma = 1; use a `gamma` below 1, or another policy", mdp.name,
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

// Whether the states that are visited in the long run form one closed class.
bool one_walk_covers(const Chain& chain, const std::vector<double>& shares) {
  std::vector<int> reached = {static_cast<int>(std::ranges::max_element(shares) - shares.begin())};
  std::vector<double> unreached = shares;
  std::vector<char> seen(chain.nodes());
  for (std::size_t k = 0; k < reached.size(); ++k) {
    for (const Chain::Edge& edge : chain.edges(reached[k])) {
      if (edge.to == Chain::ends || std::exchange(seen[edge.to], 1) != 0) continue;
      reached.push_back(edge.to);
      unreached[edge.to] = 0;
    }
  }
  return std::ranges::max(unreached) == 0;
}

Int64 episode_cap(const LearnProblem& problem, const Chain& chain) {
  const LearnSettings& settings = problem.settings;
  const bool is_mc = settings.algorithm == Algorithm::mc;
  if (is_mc && !chain.surely_ends()) {
    throw InputError("`algo` mc needs episodes that end, but on {} this policy's may not; use `algo` td",
                     problem.mdp.name);
  }
  Int64 cap = INT64_MAX;
  if (problem.needs_restarts || (!chain.surely_ends() && !settings.counts_steps())) cap = endless_episode_cap;
  if (problem.controls() && chain.can_end()) cap = control_episode_cap;
  cap = settings.iid ? 1 : settings.max_episode_steps.value_or(cap);
  if ((is_mc || (cap == INT64_MAX && !settings.counts_steps())) &&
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

// The root mean square cost of a step, with every reachable state counting alike: a learner may meet any of them.
double typical_cost(const Chain& chain) {
  double norm = 0;
  for (int node = 1; node < chain.nodes(); ++node) {
    for (const Chain::Edge& edge : chain.edges(node)) {
      if (edge.cost != 0) norm = std::hypot(norm, std::sqrt(edge.probability) * edge.cost);
    }
  }
  return norm / std::sqrt(chain.nodes() - 1);
}

// A stable learner's error is of the size of the values, or of the costs that it samples, which may cancel in them.
void set_scales(const Chain& chain, LearnProblem& problem) {
  const Mdp& mdp = problem.mdp;
  for (const Probe& target : problem.targets)
    problem.value_scale = std::hypot(problem.value_scale, std::sqrt(target.weight) * target.truth);
  const double cost = problem.controls() ? typical_cost(Chain(mdp, random_policy(mdp))) : typical_cost(chain);
  if (cost > 0 && cost < 1e-120)
    throw InputError("{}: its payoffs are too small for double precision to square; scale them up", mdp.name);
  const double first_error = problem.settings.hidden > 0 ? 1 : 0;  // a network does not start at zero
  problem.job.divergence_limit = 1e6 * (problem.value_scale + cost + first_error);
}

void list_settings(LearnProblem& problem, const Chain& chain, FeatureScale scale) {
  std::vector<double> alphas = problem.settings.alphas;
  if (is_least_squares(problem.job.algorithm)) alphas = {0};
  if (alphas.empty()) {
    const double largest = largest_reachable_sq_norm(problem, chain);
    problem.steps_for_unweighted_states = largest > scale.largest_sq_norm;
    alphas = {default_alpha(problem, largest)};
  }
  for (const double alpha : alphas) {
    for (const double lambda : problem.settings.lambdas) problem.job.settings.push_back({alpha, lambda});
  }
}

void set_step_decay(const Chain& chain, LearnProblem& problem) {
  const LearnSettings& settings = problem.settings;
  const StepDecay decay = settings.takes_default_decay()
                              ? default_decay(problem, chain)
                              : StepDecay{settings.alpha_decay.value_or(0), settings.decay_by_episode};
  LearnerRules& rules = problem.job.rules;
  for (LearnerSetting& setting : problem.job.settings) setting.alpha_decay = decay.tau;
  rules.decays_by_episode = decay.by_episode;
  rules.counts_visits = problem.job.features.kind == FeatureKind::tabular &&
                        ((decay.tau > 0 && !decay.by_episode) || settings.keeps_tables);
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
    Range{0, most_weights}.require("`hidden` times the number of features", (inputs + 3) * settings.hidden);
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
  set_scales(chain, *this);
  needs_restarts = settings.counts_steps() && !chain.surely_ends() && !one_walk_covers(chain, visits.shares);

  const FeatureScale scale = feature_scale(*this);
  job.rules = make_rules(*this, chain, scale);
  if (settings.hidden > 0) {
    require_room_for_network(job.features.columns);
    std::vector<int> all(job.features.columns);
    std::iota(all.begin(), all.end(), 0);
    job.features = select_columns(job.features, all);
  }
  list_settings(*this, chain, scale);
  job.probes = targets;
  if (settings.hidden == 0) add_linear_answers(chain, visits.shares, *this);
  set_step_decay(chain, *this);
}

Int64 LearnProblem::greedy_agents_at(int point) const {
  if (!evaluates_greedy()) return 0;
  if (point + 1 == std::ssize(job.points)) return job.agents;
  return settings.greedy_agents.value_or(std::clamp<Int64>(job.agents / 64, 8, 256));
}

bool LearnProblem::controls_table_without_traces() const {
  return controls() && job.features.kind == FeatureKind::tabular && std::ranges::max(settings.lambdas) == 0;
}

}  // namespace qflip

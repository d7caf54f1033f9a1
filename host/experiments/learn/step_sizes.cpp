#include "host/experiments/learn/step_sizes.hpp"

#include <algorithm>

#include "host/errors.hpp"

namespace qflip {
namespace {

// So that a user can type it, and so that rounding cannot change it.
double to_two_digits(double value) { return to_number(fmt::format("{:.2g}", value)).value(); }

FixedPoint fixed_point_of(const LearnProblem& problem) { return rule_info(problem.job.algorithm).fixed_point; }

bool learns_from_returns(const LearnProblem& problem) { return problem.settings.rule_has(Trait::needs_ends); }

bool regresses_on_truth(const LearnProblem& problem) {
  return fixed_point_of(problem) == FixedPoint::projection && !learns_from_returns(problem);
}

double largest_of(const LearnJob& job, auto field) { return std::ranges::max(job.settings, {}, field).*field; }

// As a λ.
double longest_memory(const LearnProblem& problem) {
  return learns_from_returns(problem) ? 1 : largest_of(problem.job, &LearnerSetting::lambda);
}

double steps_per_episode(const LearnJob& job) {
  return std::min(job.episode_length, static_cast<double>(job.rules.max_episode_steps));
}

// How many steps' errors add up in an update.
double trace_length(const LearnJob& job, double lambda) {
  return std::min(1 / (1 - job.rules.gamma * lambda), steps_per_episode(job));
}

double longest_trace(const LearnProblem& problem) {
  const LearnJob& job = problem.job;
  if (!problem.settings.rule_has(Trait::n_step)) return trace_length(job, longest_memory(problem));
  return std::min<double>(largest_of(job, &LearnerSetting::n_step), trace_length(job, 1));
}

// Off policy, a step is ρ times larger. A trace, a return or an emphasis multiplies the ρ of several steps, and the
// mean square of k of them is about E[ρ²]ᵏ. Where that outgrows the discount no step is safe, so there is a limit.
double importance_factor(const LearnProblem& problem, const Policies& policies) {
  constexpr double most_growth = 30;
  if (regresses_on_truth(problem)) return 1;
  const bool emphatic = fixed_point_of(problem) == FixedPoint::emphatic;
  const double sq_decay = square(problem.mdp.gamma * (emphatic ? 1 : longest_memory(problem)));
  const auto sum_of_powers = [steps = std::min(steps_per_episode(problem.job), 1e6)](double base) {
    return std::abs(base - 1) < 1e-9 ? steps : (std::pow(base, steps) - 1) / (base - 1);
  };
  const double growth = std::sqrt(sum_of_powers(sq_decay * policies.mean_sq_ratio) / sum_of_powers(sq_decay));
  return policies.largest_ratio * std::min(growth, most_growth);
}

// The most of its error that one update at α = 1 corrects, in the first weights or the second.
double largest_correction(const LearnProblem& problem, double sq_norm) {
  const LearnJob& job = problem.job;
  if (job.rules.hidden > 0) return 2 + job.rules.hidden / 2.0;
  // The emphasis of a state is about the horizon, and often twice that.
  if (fixed_point_of(problem) == FixedPoint::emphatic) return sq_norm * (2 * trace_length(job, 1) - 1);
  if (!problem.settings.rule_has(Trait::eta)) return sq_norm;
  const double ridge = job.algorithm == Algorithm::tdrc ? 1 : 0;
  return std::max(sq_norm, largest_of(job, &LearnerSetting::eta) * (sq_norm + ridge));
}

// A run's length over τ is about the factor by which the step falls, and is at most this. Returns are far noisier
// targets than TD's.
double greatest_fall(const LearnProblem& problem) { return learns_from_returns(problem) ? 100 : 10; }

// E[δ²] under μ, at the true values.
double mean_sq_td_error(const LearnProblem& problem, const Chain& chain) {
  const auto value = [&](int node) {
    if (node == Chain::ends) return 0.0;
    if (node == 0) return problem.start_value;
    const int state = chain.state_at(node);
    return problem.controls() ? problem.optimal->value(state) : problem.job.true_values[state];
  };
  double sum = 0;
  for (int node = 1; node < chain.nodes(); ++node) {
    for (const Chain::Edge& edge : chain.edges(node)) {
      sum += problem.state_shares[chain.state_at(node)] * edge.probability *
             square(edge.cost + problem.mdp.gamma * value(edge.to) - value(node));
    }
  }
  return sum;
}

// With features, the step falls less in a short run whose targets are clean beside the values.
double fall_with_features(const LearnProblem& problem, const Chain& chain, double steps) {
  if (problem.settings.hidden > 0 || problem.value_scale == 0) return greatest_fall(problem);
  double sq_noise = square(problem.misfit);
  if (!regresses_on_truth(problem)) sq_noise += mean_sq_td_error(problem, chain) * longest_trace(problem);
  return std::clamp(std::sqrt(sq_noise * steps) / problem.value_scale / 2, 0.2, greatest_fall(problem));
}

// In a table, the step holds until what is learned at the horizon has had time to come back from it.
double visits_to_hold(const LearnProblem& problem, double steps) {
  const LearnJob& job = problem.job;
  double hops = regresses_on_truth(problem) ? 1 : trace_length(job, 1) / longest_trace(problem);
  // These rules diffuse, where TD flows.
  if (fixed_point_of(problem) == FixedPoint::residual || problem.settings.rule_has(Trait::eta)) hops *= hops;
  double share = 0;  // of the visits, to the entry that a typical step updates
  for (const Probe& target : problem.targets) share += square(target.weight);
  const double visits = share * steps;
  return std::max(visits / greatest_fall(problem), std::min(2 * hops / job.settings[0].alpha, 10 * visits + 10));
}

struct Schedule {
  double alpha;
  double tau;
};

// For tabular control without traces. Double Q's tables value each other's choices, so full steps drive them apart.
Schedule table_schedule(const LearnProblem& problem) {
  return problem.job.algorithm == Algorithm::double_q ? Schedule{0.5, 100} : Schedule{1, 10};
}

}  // namespace

double default_alpha(const LearnProblem& problem, const Policies& policies, double largest_sq_norm) {
  if (problem.controls_table_without_traces()) return table_schedule(problem).alpha;
  return to_two_digits(std::min(0.3, 0.6 / longest_trace(problem)) / largest_correction(problem, largest_sq_norm) /
                       importance_factor(problem, policies));
}

StepDecay default_decay(const LearnProblem& problem, const Policies& policies) {
  if (problem.controls_table_without_traces()) return {table_schedule(problem).tau};
  const LearnSettings& settings = problem.settings;
  const auto length = static_cast<double>(settings.length());
  const double steps = length * (settings.counts_steps() ? 1 : steps_per_episode(problem.job));
  if (problem.job.features.kind == FeatureKind::tabular) return {to_two_digits(visits_to_hold(problem, steps))};
  // In control, a learner's episodes may be thousands of times longer than the optimal policy's.
  const bool by_episode = problem.controls() && !settings.counts_steps();
  return {to_two_digits((by_episode ? length : steps) / fall_with_features(problem, policies.evaluated(), steps)),
          by_episode};
}

}  // namespace qflip

#include "host/experiments/learn/step_sizes.hpp"

#include <algorithm>

#include "host/errors.hpp"

namespace qflip {
namespace {

// So that a user can type it, and so that rounding cannot change it.
double to_two_digits(double value) { return to_number(fmt::format("{:.2g}", value)).value(); }

double steps_per_episode(const LearnJob& job) {
  return std::min(job.episode_length, static_cast<double>(job.rules.max_episode_steps));
}

// How many steps' errors add up in an update.
double trace_length(const LearnJob& job, double lambda) {
  return std::min(1 / (1 - job.rules.gamma * lambda), steps_per_episode(job));
}

double longest_trace(const LearnProblem& problem) {
  const LearnSettings& settings = problem.settings;
  return trace_length(problem.job, settings.algorithm == Algorithm::mc ? 1 : std::ranges::max(settings.lambdas));
}

// A run's length over τ is about the factor by which the step falls, and is at most this. Returns are far noisier
// targets than TD's.
double greatest_fall(const LearnProblem& problem) { return problem.job.algorithm == Algorithm::mc ? 100 : 10; }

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
  double sq_noise = square(problem.rmse_best.value_or(0));
  if (problem.job.algorithm != Algorithm::true_value)
    sq_noise += mean_sq_td_error(problem, chain) * longest_trace(problem);
  return std::clamp(std::sqrt(sq_noise * steps) / problem.value_scale / 2, 0.2, greatest_fall(problem));
}

// In a table, the step holds until what is learned at the horizon has had time to come back from it.
double visits_to_hold(const LearnProblem& problem, double steps) {
  const LearnJob& job = problem.job;
  double hops = job.algorithm == Algorithm::true_value ? 1 : trace_length(job, 1) / longest_trace(problem);
  if (job.algorithm == Algorithm::residual) hops *= hops;  // it diffuses, where TD flows
  double share = 0;                                        // of the visits, to the entry that a typical step updates
  for (const Probe& target : problem.targets) share += square(target.weight);
  const double visits = share * steps;
  return std::max(visits / greatest_fall(problem), std::min(2 * hops / job.settings[0].alpha, 10 * visits + 10));
}

}  // namespace

double default_alpha(const LearnProblem& problem, double largest_sq_norm) {
  if (problem.controls_table_without_traces()) return 1;
  const int hidden = problem.settings.hidden;
  return to_two_digits(std::min(0.3, 0.6 / longest_trace(problem)) / (hidden > 0 ? 2 + hidden / 2.0 : largest_sq_norm));
}

StepDecay default_decay(const LearnProblem& problem, const Chain& chain) {
  if (problem.controls_table_without_traces()) return {10};
  const LearnSettings& settings = problem.settings;
  const auto length = static_cast<double>(settings.length());
  const double steps = length * (settings.counts_steps() ? 1 : steps_per_episode(problem.job));
  if (problem.job.features.kind == FeatureKind::tabular) return {to_two_digits(visits_to_hold(problem, steps))};
  // In control, a learner's episodes may be thousands of times longer than the optimal policy's.
  const bool by_episode = problem.controls() && !settings.counts_steps();
  return {to_two_digits((by_episode ? length : steps) / fall_with_features(problem, chain, steps)), by_episode};
}

}  // namespace qflip

#include "host/experiments/learn/settings.hpp"

#include <algorithm>

#include "host/experiments/learn/fields.hpp"

namespace qflip {

bool LearnSettings::takes_lambda() const {
  return algorithm == Algorithm::td || algorithm == Algorithm::sarsa || is_least_squares(algorithm);
}

void LearnSettings::check() const {
  namespace limits = learn_limits;
  for (const auto& member : learn_members()) member.check(*this);
  if (temperature) {
    limits::temperature.require("`temperature` START", (*temperature)[0]);
    limits::temperature.require("`temperature` END", (*temperature)[1]);
    limits::share.require("`temperature` DECAY", (*temperature)[2]);
  }

  const auto refuse_if = [](bool conflict, const char* message) {
    if (conflict) throw InputError("{}", message);
  };
  const bool control = learns_control(algorithm);
  const bool traces = std::ranges::any_of(lambdas, [](double lambda) { return lambda > 0; });
  refuse_if(lambdas.empty(), "`lambda`: expected at least one value");
  refuse_if(episodes && steps, "give one of `episodes` and `steps`");
  refuse_if(traces && !takes_lambda(), "`lambda` applies only to `algo` td, lstd, rlstd and sarsa");
  refuse_if(control && policy, "`policy` applies only to evaluation; q, sarsa and residual-q find their own");
  refuse_if(temperature && !control, "`explore` boltzmann applies only to `algo` q, sarsa and residual-q");
  refuse_if(temperature && epsilon, "`explore` boltzmann replaces `epsilon`; give one of them");
  refuse_if(greedy_agents && !control, "`greedy-agents` applies only to `algo` q, sarsa and residual-q");
  refuse_if(is_least_squares(algorithm) && (!alphas.empty() || alpha_decay || average),
            "lstd and rlstd have no step size, so `alpha`, `alpha-decay` and `average` do not apply");
  refuse_if(decay_by_episode && !alpha_decay, "`decay-by-episode` applies only with `alpha-decay`");
  refuse_if(iid && control, "`sampling` iid applies only to evaluation");
  refuse_if(iid && traces, "`sampling` iid needs `lambda` 0, because a trace follows a trajectory");
  refuse_if(iid && (episodes || max_episode_steps), "`sampling` iid has no episodes; give `steps`");
  refuse_if(algorithm == Algorithm::mc && max_episode_steps,
            "`algo` mc needs episodes that end, so `max-episode-steps` does not apply");
  refuse_if(hidden > 0 && algorithm > Algorithm::td, "`hidden` applies only to `algo` td, mc and true-value");
  refuse_if(replay > 0 && (algorithm != Algorithm::td || traces), "`replay` applies only to `algo` td with `lambda` 0");
  const Int64 rows = std::max<Int64>(1, std::ssize(alphas)) * std::ssize(lambdas) * points;
  if (rows > limits::result_rows) {
    throw InputError("`alpha`, `lambda` and `points` make {} rows of results; the limit is {}", rows,
                     limits::result_rows);
  }
}

std::vector<Int64> LearnSettings::measuring_points() const {
  std::vector<Int64> readings;
  for (int k = 1; k <= points; ++k) {
    const Int64 at = log_points ? std::llround(std::pow(length(), static_cast<double>(k) / points))
                                : divide_up<Int64>(length() * k, points);
    if (readings.empty() || at > readings.back()) readings.push_back(at);
  }
  return readings;
}

}  // namespace qflip

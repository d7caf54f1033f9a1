// One learner's memory, and the loop that every learning rule runs in.
#pragma once

#include "kernels/learn/models.hpp"
#include "kernels/learn/world.hpp"

namespace qflip {

// What a learner carries from launch to launch, besides its arrays. Each thread of a team holds its own copy.
struct LearnerState {
  Int64 steps = 0;
  Int64 episodes = 0;
  Int64 episode_steps = 0;
  int state = 0;
  int chosen_pair = -1;  // SARSA's next action
  double discount = 1;
  double episode_cost = 0;
  double finished_cost = 0;  // these two count since the last point
  double finished_episodes = 0;
  double temperature_share = 1;  // decay^episodes
  double mc_return = 0;
  double mc_error_growth = INFINITY;
  bool diverged = false;
};

struct StoredTransition {
  int state;
  Transition transition;
};

// Where each of a learner's arrays starts in its block of doubles. The weights start at 0.
struct Layout {
  Int64 trace = 0;
  Int64 lag = 0;  // Σ t·Δwₜ, from which the mean of the iterates follows
  Int64 visits = 0;

  Int64 work = 0;  // a network's activations, or LSTD's vectors and matrix
  Int64 size = 0;
};

// A job as kernels see it.
struct LearnView {
  Algorithm algorithm;
  LearnerRules rules;
  World world;
  FeatureView features;

  ParameterShape shape;
  Layout layout;
  const LearnerSetting* settings;
  const double* true_values;
  const double* ridge;
  LearnerState* states;
  Rows<double> arrays;
  Rows<int> traced_rows;
  Rows<StoredTransition> memories;
};

// Everything that one learner's rule works with.
template <class Team>
struct Learner {
  Team& team;
  const LearnView& job;
  int index;
  Int64 agent;
  LearnerSetting setting;
  double* arrays;
  LearnerState now;
};

QFLIP_HOST_DEVICE double step_decay(double tau, double count) { return tau / (tau + count); }

// What a step that is shared by all the weights decays with.
QFLIP_HOST_DEVICE double age_of(const LearnerRules& rules, const LearnerState& now) {
  return static_cast<double>(rules.decays_by_episode ? now.episodes : now.steps);
}

// A reading of the clock, which counts steps or episodes.
struct Goal {
  Int64 steps;
  Int64 episodes;

  QFLIP_HOST_DEVICE Goal(const LearnerRules& rules, Int64 reading)
      : steps(rules.counts_steps ? reading : INT64_MAX), episodes(rules.counts_steps ? INT64_MAX : reading) {}

  [[nodiscard]] QFLIP_HOST_DEVICE bool is_ahead_of(const LearnerState& now) const {
    return now.steps < steps && now.episodes < episodes && !now.diverged;
  }
  [[nodiscard]] QFLIP_HOST_DEVICE Int64 pause_for(const LearnerState& now, int budget) const {
    return smaller(steps, now.steps + budget);
  }
};

// Moves a learner on, once it has corrected `error`. Returns false if it has diverged, or ended its last episode.
// end_episode() gives the state that starts the next.
template <bool ReportsReturns, class EndEpisode>
QFLIP_KERNEL bool finish_step(const LearnView& job, Goal goal, LearnerState& now, double error, Transition transition,
                              EndEpisode end_episode) {
  if (!(std::abs(error) < 1e150)) [[unlikely]] {
    now.diverged = true;
    return false;
  }
  now.state = transition.next;
  if constexpr (ReportsReturns) {
    now.episode_cost += now.discount * transition.cost;
    now.discount = larger(now.discount * job.rules.gamma, 1e-200);  // denormals are slow
  }
  ++now.steps;
  // A cut is not an end: the rule has already bootstrapped from the next state.
  if (++now.episode_steps < job.rules.max_episode_steps && transition.next != job.world.states) [[likely]]
    return true;
  now.state = end_episode();
  ++now.finished_episodes;
  now.finished_cost += now.episode_cost;
  now.episode_steps = 0;
  now.episode_cost = 0;
  now.discount = 1;

  return ++now.episodes < goal.episodes;
}

// Runs until the clock reads `target`, or for `budget` steps; returns whether there is more to do. A rule gives:
//   act(bits)                       the row of the dynamics to draw from
//   learn(row, transition, random)  the error that it corrected
//   end_episode()
//   pause()                         brings the weights up to date
template <class Team, class Rule>
QFLIP_KERNEL bool train(Learner<Team>& learner, Rule& rule, Int64 target, int budget) {
  const LearnView& job = learner.job;
  LearnerState& now = learner.now;
  typename Team::RandomReader random(RandomStream(job.rules.seed, Purpose::experience, learner.agent));
  const Goal goal(job.rules, target);
  for (const Int64 pause = goal.is_ahead_of(now) ? goal.pause_for(now, budget) : 0; now.steps < pause;) {
    const RandomBlock bits = random[now.steps + 1];
    const int row = rule.act(bits);
    const Transition transition = job.world.step(row, bits);
    const double error = rule.learn(row, transition, random);
    const auto end_episode = [&] {
      rule.end_episode();
      return job.world.first_state(job.rules.iid, bits);
    };
    if (!finish_step<Rule::reports_returns>(job, goal, now, error, transition, end_episode)) break;
  }
  rule.pause();
  return goal.is_ahead_of(now);
}

}  // namespace qflip

// One learner's memory, and its clock.
#pragma once

#include <cstring>
#include <type_traits>

#include "kernels/learn/models.hpp"
#include "kernels/learn/rules/rule.hpp"

namespace qflip {

// What a learner carries from launch to launch, besides its arrays. Each thread of a team holds its own copy.
struct LearnerState {
  Int64 steps = 0;
  Int64 episodes = 0;
  Int64 episode_steps = 0;
  int state = 0;
  int chosen_pair = -1;  // the next action, if it is settled already
  double discount = 1;
  double episode_cost = 0;
  double finished_cost = 0;  // these two count since the last point
  double finished_episodes = 0;
  double temperature_share = 1;  // decay^episodes
  double old_value = 0;
  std::array<double, 3> notes{};  // the bytes of the rule's Notes
  bool diverged = false;

  template <class Notes>
  [[nodiscard]] QFLIP_HOST_DEVICE Notes load_notes() const {
    static_assert(sizeof(Notes) <= sizeof notes && std::is_trivial_v<Notes>);
    Notes loaded;
    memcpy(&loaded, &notes, sizeof loaded);
    return loaded;
  }

  template <class Notes>
  QFLIP_HOST_DEVICE void save_notes(const Notes& saved) {
    if constexpr (!std::is_empty_v<Notes>) memcpy(static_cast<void*>(&notes), &saved, sizeof saved);
  }
};

// Where each of a learner's arrays starts in its block of doubles. The weights start at 0.
struct Layout {
  Int64 second = 0;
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
  int memory_size;
  LearnerState* states;
  Rows<double> arrays;
  Rows<int> traced_rows;
  Rows<Experience> memories;
};

// A learner while it runs. If Real has lanes, it stands for several settings that differ only in α and η.
template <class Team, class Real = double>
struct Learner {
  Team& team;
  const LearnView& job;
  typename Team::RandomReader& random;
  int index;
  Int64 agent;
  LearnerSetting setting;
  Real alpha;
  Real eta;
  Real* arrays;
  LearnerState now;
};

// A learner whose error is not below this has diverged.
inline constexpr double largest_error = 1e150;

QFLIP_HOST_DEVICE double step_decay(double tau, double count) { return tau / (tau + count); }

// What a step that is shared by all the weights decays with.
QFLIP_HOST_DEVICE double age_of(const LearnerRules& rules, const LearnerState& now) {
  return static_cast<double>(rules.decays_by_episode ? now.episodes : now.steps);
}

// Of Boltzmann exploration.
QFLIP_HOST_DEVICE double temperature(const LearnerRules& rules, const LearnerState& now) {
  return rules.end_temperature + (rules.start_temperature - rules.end_temperature) * now.temperature_share;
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

// What one launch is to do: run a wave's learners until their clocks read `target`, or for `budget` steps. It adds to
// `unfinished` those that ran out of budget.
struct Stretch {
  Wave wave;
  Int64 target;
  int budget;
  Uint64* unfinished;
};

// Returns false if that was the last.
QFLIP_HOST_DEVICE bool count_episode(LearnerState& now, Goal goal) {
  ++now.finished_episodes;
  now.finished_cost += now.episode_cost;
  now.episode_steps = 0;
  now.episode_cost = 0;
  now.discount = 1;
  return ++now.episodes < goal.episodes;
}

// Moves a learner on, once it has corrected `error`. Returns false if it has diverged, or ended its last episode.
// end_episode() gives the state that starts the next.
template <bool ReportsReturns, class EndEpisode>
QFLIP_KERNEL bool finish_step(const LearnView& job, Goal goal, LearnerState& now, double error, Transition transition,
                              EndEpisode end_episode) {
  if (!(std::abs(error) < largest_error)) [[unlikely]] {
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
  return count_episode(now, goal);
}

}  // namespace qflip

// The training loop of the tuned learners. It feeds a rule the same experience as kernels/learn/training.hpp, but never
// lets the learners of a warp part ways where they exchange values.
#pragma once

#include "kernels/cuda/learners/lane_actions.cuh"
#include "kernels/learn/rules/all.hpp"
#include "kernels/learn/training.hpp"

namespace qflip::cuda {

// In place of the number of steps that a learner has left.
inline constexpr int diverged_mark = -1;

// Takes one step from `here`, and in evaluation leaves there the site of the next. Leaves no `steps_left` if the
// learner has diverged, or ended its last episode.
template <class Space>
__device__ __forceinline__ void take_step(Space& space, LearnerState& now, Goal goal, typename Space::Site& here,
                                          int& steps_left) {
  using Real = typename Space::Real;
  constexpr Algorithm algorithm = Space::algorithm;
  constexpr bool controls = rule_has<algorithm, Trait::controls>;
  const LearnView& job = space.job();
  const World& world = job.world;

  Experience latest{now.state, now.state, 0, 0, 1};
  if constexpr (controls) {
    latest.pair = space.act();
    here = space.site_of(now.state, latest.pair);
  } else if constexpr (Space::sites_hold_weights) {
    here = space.site_of(now.state);
  }
  const StepDraws<Real> draws = space.begin_step();
  if (rule_has<algorithm, Trait::behaviour> && world.behaviour_row >= 0) {
    const Transition choice = world.draw(world.behaviour_row + now.state, draws.bits[explore_word]);
    latest.pair = choice.next;
    latest.rho = choice.cost;
  }
  const Transition drawn = world.draw(latest.pair, draws.bits[transition_word]);
  latest.next = drawn.next > world.states ? draws.restart : drawn.next;
  latest.cost = drawn.cost;

  // The rule is shown an end as a step to the next episode's first state with a discount of 0. So it does not branch,
  // and what it reads there serves the next step.
  const bool ends = latest.next == world.states;
  const int ahead = ends ? draws.first_state : latest.next;
  Step<Space> step{here,
                   here,
                   static_cast<Real>(latest.cost),
                   ends ? 0 : static_cast<Real>(job.rules.gamma),
                   static_cast<Real>(latest.rho),
                   latest,
                   /*ends=*/false,
                   ends || now.episode_steps + 1 >= job.rules.max_episode_steps};
  if constexpr (controls) {
    step.experience.next = ahead;
  } else {
    step.next = space.site_of(ahead);
  }
  const Real error = Rule<algorithm>::learn(space, step);
  space.count_visit(here);
  if constexpr (Space::replays) replay_and_copy<algorithm>(space, latest);

  space.clear_trace(step.is_last);

  constexpr Real bound = std::is_same_v<Real, double> ? largest_error : 1e30;
  --steps_left;
  if (!(std::abs(error) < bound)) steps_left = diverged_mark;
  now.state = latest.next;
  ++now.steps;
  ++now.episode_steps;
  if constexpr (controls) {
    now.episode_cost = multiply_add(now.discount, latest.cost, now.episode_cost);
    now.discount *= job.rules.gamma;
  } else {
    here = step.next;
  }
  if (!step.is_last) return;
  now.state = draws.first_state;
  if (!count_episode(now, goal)) steps_left = smaller(steps_left, 0);
  space.begin_episode();
  if constexpr (!controls && !Space::sites_hold_weights) {
    if (!ends) here = space.site_of(now.state);
  }
}

// Only the fields that the rule can have changed, so that the others take no registers.
template <class Space>
__device__ void save_state(const Space& space, bool diverged, LearnerState& saved) {
  const LearnerState& now = space.now();
  saved.steps = now.steps;
  saved.episodes = now.episodes;
  saved.episode_steps = now.episode_steps;
  saved.state = now.state;
  saved.finished_episodes = now.finished_episodes;
  saved.diverged = diverged;
  saved.save_notes(space.notes);
  if constexpr (Space::algorithm == Algorithm::true_online) saved.old_value = space.old_value;
  if constexpr (rule_has<Space::algorithm, Trait::controls>) {
    saved.chosen_pair = now.chosen_pair;
    saved.discount = now.discount;
    saved.episode_cost = now.episode_cost;
    saved.finished_cost = now.finished_cost;
    saved.temperature_share = now.temperature_share;
  }
}

template <class Vectors>
__device__ __forceinline__ void train_on_lanes(const LaneJob& lanes) {
  using Group = typename Vectors::Group;
  constexpr bool controls = rule_has<Vectors::algorithm, Trait::controls>;
  const LearnView& job = lanes.view;
  const Wave wave = lanes.stretch.wave;

  // Groups beyond the wave idle as copies of its last learner.
  // The exchange shows the compiler that a warp with one learner never branches two ways.
  const int place = Group::from(0, static_cast<int>((blockIdx.x * blockDim.x + threadIdx.x) / Group::lanes));
  const int index = smaller(place, wave.learners() - 1);
  const LearnerSetting setting = job.settings[wave.setting_of(index)];
  Group group;
  RandomStream random(job.rules.seed, Purpose::experience, wave.agent_of(index));
  Learner<Group> learner{group,
                         job,
                         random,
                         index,
                         wave.agent_of(index),
                         setting,
                         setting.alpha,
                         setting.eta,
                         kept_in_registers(job.arrays[index]),
                         job.states[index]};
  LearnerState& now = learner.now;
  const Goal goal(job.rules, lanes.stretch.target);
  const bool has_work = place == index && goal.is_ahead_of(now);
  if (!Group::any_learner(has_work)) return;

  std::conditional_t<controls, Acting<Vectors>, Vectors> space(learner, lanes);
  space.running = has_work;
  typename Vectors::Site here{};
  if constexpr (!controls) here = space.site_of(now.state);
  for (auto steps_left = static_cast<int>(goal.pause_for(now, lanes.stretch.budget) - now.steps);;) {
    take_step(space, now, goal, here, steps_left);
    const bool stops = (Group::lanes == 32 || space.running) && steps_left <= 0;
    if (!Group::any_learner(stops)) continue;
    space.pause(stops);
    if (stops && Group::leads()) {
      save_state(space, steps_left == diverged_mark, job.states[index]);
      if (goal.is_ahead_of(job.states[index]))
        atomicAdd(reinterpret_cast<unsigned long long*>(lanes.stretch.unfinished), 1ULL);
    }
    space.running = space.running && !stops;
    if (!Group::any_learner(space.running)) return;
  }
}

}  // namespace qflip::cuda

// The training loop, which feeds a rule its stream of experience. Besides what rules use, it asks a space for:
//   act(bits), site_of(state, pair)   in control: the pair to take, and its Site
//   count_visit(site)
//   end_episode()
//   pause()                           brings the arrays up to date
#pragma once

#include "kernels/learn/learner.hpp"

namespace qflip {

template <Algorithm A, class Space>
QFLIP_KERNEL Step<Space> step_of(const Space& space, const LearnView& job, const LearnerState& now,
                                 const Experience& experience) {
  using Scalar = typename Space::Scalar;
  const bool ends = experience.next == job.world.states;
  typename Space::Site here;
  typename Space::Site next;
  if constexpr (rule_has<A, Trait::controls>) {
    here = next = space.site_of(experience.state, experience.pair);
  } else {
    here = space.site_of(experience.state);
    next = space.site_of(ends ? experience.state : experience.next);
  }
  return {here,
          next,
          static_cast<Scalar>(experience.cost),
          static_cast<Scalar>(ends ? 0 : job.rules.gamma),
          static_cast<Scalar>(rule_has<A, Trait::behaviour> ? experience.rho : 1),
          experience,
          ends,
          ends || now.episode_steps + 1 >= job.rules.max_episode_steps};
}

// Stores the latest transition, and learns again from some that are drawn evenly from those stored.
template <Algorithm A, class Space>
QFLIP_KERNEL void replay(Space& space, const Experience& latest) {
  const LearnerRules& rules = space.job().rules;
  const Int64 steps = space.now().steps;
  assert(space.lambda() == 0);
  space.remember(static_cast<int>(steps % rules.replay_size), latest);
  const RandomStream stream(rules.seed, Purpose::replay, space.agent());
  const int stored = static_cast<int>(smaller<Int64>(steps + 1, rules.replay_size));
  RandomBlock bits{};
  for (int k = 0; k < rules.replay; ++k) {
    bits = k % 4 == 0 ? stream[steps * divide_up(rules.replay, 4) + k / 4] : RandomBlock{bits[1], bits[2], bits[3], 0};
    Rule<A>::learn(space, step_of<A>(space, space.job(), space.now(), space.recall(pick_below(stored, bits[0]))));
  }
}

// What follows a step, where a job has replay or a target network.
template <Algorithm A, bool MayReplay = true, class Space>
QFLIP_KERNEL void replay_and_copy(Space& space, const Experience& latest) {
  const LearnerRules& rules = space.job().rules;
  if constexpr (MayReplay && rule_has<A, Trait::replay>) {
    if (rules.replay > 0) replay<A>(space, latest);
  }
  if constexpr (rule_has<A, Trait::target_period>) {
    if (rules.target_period > 0 && (space.now().steps + 1) % rules.target_period == 0) space.copy(Second{}, Weights{});
  }
}

// Runs until the clock reads `target`, or for `budget` steps; returns whether there is more to do. size_of(error) turns
// a Real into the double by which divergence is noticed.
template <Algorithm A, bool MayReplay, class Team, class Real, class Space, class SizeOf>
QFLIP_KERNEL bool train(Learner<Team, Real>& learner, Space& space, Int64 target, int budget, SizeOf size_of) {
  constexpr bool controls = rule_has<A, Trait::controls>;
  const LearnView& job = learner.job;
  LearnerState& now = learner.now;
  const Goal goal(job.rules, target);
  for (const Int64 pause = goal.is_ahead_of(now) ? goal.pause_for(now, budget) : 0; now.steps < pause;) {
    const RandomBlock bits = learner.random[now.steps + 1];
    Experience latest;
    if constexpr (controls) {
      latest = job.world.take(now.state, space.act(bits), bits);
    } else {
      latest = job.world.follow(now.state, bits);
    }
    const Step<Space> step = step_of<A>(space, job, now, latest);
    const double error = size_of(Rule<A>::learn(space, step));
    space.count_visit(step.here);
    replay_and_copy<A, MayReplay>(space, latest);
    const auto end_episode = [&] {
      space.end_episode();
      space.notes = {};
      return job.world.first_state(job.rules.iid, bits);
    };
    if (!finish_step<controls>(job, goal, now, error, {latest.next, latest.cost}, end_episode)) break;
  }
  space.pause();
  now.save_notes(space.notes);
  return goal.is_ahead_of(now);
}

}  // namespace qflip

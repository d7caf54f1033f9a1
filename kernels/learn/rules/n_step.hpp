// n-step TD: n steps after a state was left, it moves toward the costs since then plus γⁿ·V of the present state. An
// episode's last step settles the states that are still waiting.
#pragma once

#include "kernels/learn/rules/rule.hpp"

namespace qflip {

// The waiting states lie in a ring of n slots. Whenever a lap of it is complete, each slot's cost becomes the return up
// to the end of that lap, and its `rho` the discount to there. So a step takes the same time for any n.
template <>
struct Rule<Algorithm::n_step> : RuleDefaults {
  struct Notes {
    double lap_return;  // the discounted costs of the lap so far
    double lap_discount;
    int slot;
  };

  static int memory(const LearnJob& job) {
    int longest = 1;
    for (const LearnerSetting& setting : job.settings) longest = larger(longest, setting.n_step);
    return longest;
  }

  template <class Space>
  static QFLIP_KERNEL auto learn(Space& space, const Step<Space>& step) {
    const int n = space.setting().n_step;
    assert(n >= 1);
    Notes& notes = space.notes;
    space.remember(notes.slot, step.experience);
    if (notes.slot == 0) notes.lap_discount = 1;
    notes.lap_return += notes.lap_discount * step.experience.cost;
    notes.lap_discount *= space.job().rules.gamma;
    if (++notes.slot == n) close_lap(space);

    // Slots from notes.slot on belong to the lap before, and the oldest is first.
    typename Space::Real error = 0;
    const int waiting = space.now().episode_steps + 1 < n ? 0 : n - notes.slot;
    const int due = step.is_last ? waiting : smaller(waiting, 1);
    for (int k = 0; k < due; ++k) error = update(space, step, notes.slot + k);
    if (!step.is_last) return error;
    const int rest = notes.slot;
    close_lap(space);
    for (int slot = 0; slot < rest; ++slot) error = update(space, step, slot);
    return error;
  }

 private:
  template <class Space>
  static QFLIP_KERNEL void close_lap(Space& space) {
    const double gamma = space.job().rules.gamma;
    Experience later{0, 0, 0, 0, 1};
    for (int slot = space.notes.slot - 1; slot >= 0; --slot) {
      const Experience stored = space.recall(slot);
      later = {stored.state, 0, 0, stored.cost + gamma * later.cost, gamma * later.rho};
      space.remember(slot, later);
    }
    space.notes = {0, 1, 0};
  }

  template <class Space>
  static QFLIP_KERNEL typename Space::Real update(Space& space, const Step<Space>& step, int slot) {
    using Scalar = typename Space::Scalar;
    const Experience stored = space.recall(slot);
    const auto costs = static_cast<Scalar>(stored.cost + stored.rho * space.notes.lap_return);
    const auto discount = static_cast<Scalar>(step.ends ? 0 : stored.rho * space.notes.lap_discount);
    const auto site = space.site_of(stored.state);
    const auto error = costs + discount * space.value(Weights{}, step.next) - space.value(Weights{}, site);
    space.descend(Weights{}, error, site);
    return error;
  }
};

}  // namespace qflip

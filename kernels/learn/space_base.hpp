// What the spaces that work on a Learner have in common: all that does not touch its vectors. rules/rule.hpp says what
// a space is, and training.hpp what more the loop asks of one.
#pragma once

#include "kernels/learn/learner.hpp"

namespace qflip {

template <Algorithm A, class Team, class Number>
class SpaceBase {
 public:
  using Real = Number;
  using Scalar = double;
  using Site = qflip::Site;

  typename Rule<A>::Notes notes;
  Real old_value;

  QFLIP_KERNEL explicit SpaceBase(Learner<Team, Real>& learner)
      : notes(learner.now.template load_notes<typename Rule<A>::Notes>()),
        old_value(learner.now.old_value),
        learner_(learner) {}

  [[nodiscard]] QFLIP_KERNEL const LearnView& job() const { return learner_.job; }
  [[nodiscard]] QFLIP_KERNEL const LearnerState& now() const { return learner_.now; }
  [[nodiscard]] QFLIP_KERNEL const LearnerSetting& setting() const { return learner_.setting; }
  [[nodiscard]] QFLIP_KERNEL Int64 agent() const { return learner_.agent; }
  [[nodiscard]] QFLIP_KERNEL double lambda() const { return learner_.setting.lambda; }
  [[nodiscard]] QFLIP_KERNEL Real eta() const { return learner_.eta; }
  [[nodiscard]] QFLIP_KERNEL RandomBlock bits() const { return learner_.random[now().steps + 1]; }
  static QFLIP_KERNEL Site site_of(int state) { return {state}; }

  // Independent samples must not share their futures, so each has a stream of its own.
  [[nodiscard]] QFLIP_KERNEL Experience look_ahead(Uint64 ahead, int state) const {
    const RandomStream own_rollouts(job().rules.seed, Purpose::lookahead, agent());
    const auto step = static_cast<Uint64>(now().steps);
    return job().world.follow(state,
                              job().rules.iid ? own_rollouts[(step << 24) + ahead] : learner_.random[step + 1 + ahead]);
  }

  QFLIP_KERNEL void remember(int slot, const Experience& experience) const {
    assert(slot >= 0 && slot < job().memory_size);
    learner_.team.sync();
    if (learner_.team.leads()) job().memories[learner_.index][slot] = experience;
    learner_.team.sync();
  }

  [[nodiscard]] QFLIP_KERNEL Experience recall(int slot) const {
    assert(slot >= 0 && slot < job().memory_size);
    return job().memories[learner_.index][slot];
  }

  static QFLIP_KERNEL void count_visit(Site /*site*/) {}
  static QFLIP_KERNEL void pause() {}

 protected:
  // The step size that all the weights share.
  [[nodiscard]] QFLIP_KERNEL Real decayed_alpha() const {
    if (setting().alpha_decay == 0) return learner_.alpha;
    return learner_.alpha * step_decay(setting().alpha_decay, age_of(job().rules, now()));
  }

  Learner<Team, Real>& learner_;
};

}  // namespace qflip

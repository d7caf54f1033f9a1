// Double Q-learning (van Hasselt, 2010). A coin picks one of two value functions to learn. That one chooses the next
// state's greedy action, and the other values it. The learner acts on their average.
#pragma once

#include "kernels/learn/rules/rule.hpp"

namespace qflip {

template <>
struct Rule<Algorithm::double_q> : RuleDefaults {
  using Estimate = Average;
  static constexpr SecondWeights second = SecondWeights::start_as_copy;

  // Whether to explore is decided by a word's high bits, which leaves its low ones for the coin and for ties.
  template <class Space>
  static QFLIP_KERNEL auto learn(Space& space, const Step<Space>& step) {
    const Uint32 word = space.bits()[explore_word];
    return word % 2 == 0 ? update(space, step, Weights{}, Second{}, spread_evenly(word))
                         : update(space, step, Second{}, Weights{}, spread_evenly(word));
  }

 private:
  template <class Space, class Learning, class Valuing>
  static QFLIP_KERNEL typename Space::Real update(Space& space, const Step<Space>& step, Learning learning,
                                                  Valuing valuing, Uint32 tie_break) {
    const auto future = step.ends ? 0 : space.value(valuing, space.greedy(learning, step.experience.next, tie_break));
    const auto error = step.cost + step.discount * future - space.value(learning, step.here);
    space.descend(learning, error, step.here);
    return error;
  }
};

}  // namespace qflip

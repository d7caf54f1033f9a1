// Q-learning (Sabes's Eq. 3 and 6), its residual gradient (Eq. 9), and SARSA(λ).
#pragma once

#include "kernels/learn/descent.hpp"

namespace qflip {

template <class Team, class Model>
class Control {
 public:
  static constexpr bool reports_returns = true;

  QFLIP_KERNEL Control(Learner<Team>& learner, const Model& model) : learner_(learner), descent_(learner, model) {}

  QFLIP_KERNEL int act(const RandomBlock& bits) {
    const bool chosen = learner_.job.algorithm == Algorithm::sarsa && learner_.now.chosen_pair >= 0;
    return chosen ? learner_.now.chosen_pair : choose(learner_.now.state, bits);
  }

  template <class Random>
  QFLIP_KERNEL double learn(int pair, Transition transition, Random& random) {
    const LearnView& job = learner_.job;
    LearnerState& now = learner_.now;
    const bool continues = transition.next != job.world.states;
    double future = 0;
    if (continues && job.algorithm == Algorithm::sarsa) {
      now.chosen_pair = choose(transition.next, random[now.steps + 2]);
      future = descent_.value(site_of(transition.next, now.chosen_pair));
    } else if (continues) {
      future = least_value(transition.next);
    }
    const Site site = site_of(now.state, pair);
    const double error = transition.cost + job.rules.gamma * future - descent_.value(site);
    if (continues && job.algorithm == Algorithm::residual_q) {
      const int greedy =
          greedy_pair(transition.next, RandomStream(job.rules.seed, Purpose::lookahead, learner_.agent)[now.steps][0]);
      descent_.along_gradient(site_of(transition.next, greedy), -job.rules.gamma * error);
    }
    descent_.along_trace(site, error);
    descent_.count_visit(site);
    return error;
  }

  QFLIP_KERNEL void end_episode() {
    descent_.clear_trace();
    LearnerState& now = learner_.now;
    now.chosen_pair = -1;
    if (now.temperature_share > 1e-200) now.temperature_share *= learner_.job.rules.temperature_decay;
  }

  QFLIP_KERNEL void pause() {}

 private:
  [[nodiscard]] QFLIP_KERNEL Site site_of(int state, int pair) const {
    if (std::is_same_v<Model, TabularModel> || learner_.job.features.copies == 0) return {pair};
    return {state, learner_.job.world.action[pair]};
  }

  // Calls visit(pair, value) for each of a state's actions.
  template <class Visit>
  QFLIP_KERNEL void for_each_action(int state, Visit visit) const {
    const int end = learner_.job.world.first_pair[state + 1];
    for (int pair = learner_.job.world.first_pair[state]; pair < end; ++pair) {
      visit(pair, descent_.value(site_of(state, pair)));
    }
  }

  [[nodiscard]] QFLIP_KERNEL double least_value(int state) const {
    double least = INFINITY;
    for_each_action(state, [&](int, double value) { least = smaller(least, value); });
    return least;
  }

  // Evenly among those that tie.
  [[nodiscard]] QFLIP_KERNEL int greedy_pair(int state, Uint32 word) const {
    int first = learner_.job.world.first_pair[state];

    double least = INFINITY;
    int last = first;
    for_each_action(state, [&](int pair, double value) {
      first = value < least ? pair : first;
      last = value <= least ? pair : last;
      least = smaller(least, value);
    });
    if (first == last) return first;
    int ties = 0;
    for_each_action(state, [&](int, double value) { ties += value == least ? 1 : 0; });
    int to_skip = pick_below(ties, word);
    for_each_action(state, [&](int pair, double value) {
      to_skip -= value == least ? 1 : 0;
      first = to_skip >= 0 ? pair + 1 : first;
    });
    return smaller(first, last);
  }

  [[nodiscard]] QFLIP_KERNEL int boltzmann_pair(int state, Uint32 word) const {
    const LearnerRules& rules = learner_.job.rules;
    const double coldness = 1 / (rules.end_temperature +
                                 (rules.start_temperature - rules.end_temperature) * learner_.now.temperature_share);
    const double least = least_value(state);
    double left = 0;
    for_each_action(state, [&](int, double value) { left += portable_exp((least - value) * coldness); });
    left *= (word + 0.5) * 0x1p-32;
    int chosen = learner_.job.world.first_pair[state];
    for_each_action(state, [&](int pair, double value) {
      chosen = left > 0 ? pair : chosen;
      left -= portable_exp((least - value) * coldness);
    });
    return chosen;
  }

  [[nodiscard]] QFLIP_KERNEL int choose(int state, const RandomBlock& bits) const {
    if (learner_.job.rules.boltzmann) return boltzmann_pair(state, bits[action_word]);
    const int* first = learner_.job.world.first_pair + state;
    if (bits[explore_word] < learner_.job.rules.explore_below())
      return first[0] + pick_below(first[1] - first[0], bits[action_word]);

    return greedy_pair(state, bits[action_word]);
  }

  Learner<Team>& learner_;
  Descent<Team, Model, /*MayBeLazy=*/false> descent_;
};

}  // namespace qflip

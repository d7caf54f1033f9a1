// The general space for rules that control: a TeamSpace that also chooses actions, ε-greedily or by Boltzmann's odds.
#pragma once

#include "kernels/learn/action_list.hpp"
#include "kernels/learn/team_space.hpp"

namespace qflip {

template <Algorithm A, class Team, class Model>
class ControlSpace : public TeamSpace<A, Team, Model> {
  using Base = TeamSpace<A, Team, Model>;
  using Estimate = typename Rule<A>::Estimate;

 public:
  using Base::job;
  using Base::value;

  QFLIP_KERNEL ControlSpace(Learner<Team>& learner, const Model& model) : Base(learner, model) {}

  [[nodiscard]] QFLIP_KERNEL Site site_of(int state, int pair) const { return pair_site<Model>(job(), state, pair); }

  [[nodiscard]] QFLIP_KERNEL double value(Average, Site site) const {
    return (value(Weights{}, site) + value(Second{}, site)) / 2;
  }

  [[nodiscard]] QFLIP_KERNEL double least(Target, int state) const { return actions(Target{}, state).least(); }

  template <class Vector>
  [[nodiscard]] QFLIP_KERNEL Site greedy(Vector vector, int state, Uint32 word) const {
    return site_of(state, actions(vector, state).greedy(word));
  }

  [[nodiscard]] QFLIP_KERNEL double expected(int state) const {
    const auto values = actions(Estimate{}, state);
    if (job().rules.boltzmann) return values.boltzmann_mean(coldness());
    return values.least() + job().rules.epsilon * (values.mean() - values.least());
  }

  QFLIP_KERNEL double choose_next(int state) {
    learner_.now.chosen_pair = choose(state, learner_.random[learner_.now.steps + 2]);
    return value(Weights{}, site_of(state, learner_.now.chosen_pair));
  }

  QFLIP_KERNEL void cut_trace_unless_greedy(const Step<ControlSpace>& step) {
    if (!this->keeps_trace() || (!job().rules.boltzmann && !explores(this->bits()))) return;
    const auto values = actions(Weights{}, step.experience.state);
    if (values[step.experience.pair] > values.least()) this->clear_trace();
  }

  [[nodiscard]] QFLIP_KERNEL int act(const RandomBlock& bits) const {
    return learner_.now.chosen_pair >= 0 ? learner_.now.chosen_pair : choose(learner_.now.state, bits);
  }

  QFLIP_KERNEL void end_episode() {
    this->clear_trace();
    LearnerState& now = learner_.now;
    now.chosen_pair = -1;
    if (now.temperature_share > 1e-200) now.temperature_share *= job().rules.temperature_decay;
  }

 private:
  using Base::learner_;
  using Base::model_;
  using Base::start_of;

  [[nodiscard]] QFLIP_KERNEL const double* start_of(Target) const {
    return job().rules.target_period > 0 ? start_of(Second{}) : start_of(Weights{});
  }

  template <class Vector>
  [[nodiscard]] QFLIP_KERNEL auto actions(Vector vector, int state) const {
    if constexpr (is_network<Model>) {
      // With an output for each action, they share the hidden layer.
      const double* weights = start_of(vector);
      if (job().features.copies > 0) model_.activate(learner_.team, state, weights);
      return list_actions<Model>(job().world, state, [this, state, weights](int pair) {
        const Site site = site_of(state, pair);
        if (job().features.copies == 0) model_.activate(learner_.team, site.row, weights);
        return model_.output_of(learner_.team, site.block, weights);
      });
    } else {
      using Read = std::conditional_t<std::is_same_v<Vector, Target>, Weights, Vector>;
      return list_actions<Model>(job().world, state,
                                 [this, state](int pair) { return value(Read{}, site_of(state, pair)); });
    }
  }

  [[nodiscard]] QFLIP_KERNEL double coldness() const { return 1 / temperature(job().rules, learner_.now); }

  [[nodiscard]] QFLIP_KERNEL bool explores(const RandomBlock& bits) const {
    return bits[explore_word] < job().rules.explore_below();
  }

  [[nodiscard]] QFLIP_KERNEL int choose(int state, const RandomBlock& bits) const {
    const int* first = job().world.first_pair + state;
    if (!job().rules.boltzmann && explores(bits)) return first[0] + pick_below(first[1] - first[0], bits[action_word]);
    const auto values = actions(Estimate{}, state);
    return job().rules.boltzmann ? values.boltzmann(coldness(), bits[action_word]) : values.greedy(bits[action_word]);
  }
};

}  // namespace qflip

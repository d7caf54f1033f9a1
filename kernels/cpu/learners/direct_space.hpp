// A space (see kernels/learn/rules/rule.hpp) for λ = 0 on the policy, which goes straight to a learner's weights by
// SIMD.
#pragma once

#include "kernels/cpu/learners/simd_models.hpp"
#include "kernels/learn/learner.hpp"

namespace qflip::cpu {

// A learner while it takes its turns.
struct Turn {
  BufferedStream random;
  int index;
  LearnerState now;
  double* weights;
  double alpha;
  double alpha_decay;
  Int64 pause;
  Experience latest{};
  int owed_row = 0;  // on dense features, evaluation puts off each update until its next pass over the weights
  double owed = 0;
};

// It lasts for one step.
template <Algorithm A, class Model>
class DirectSpace {
 public:
  using Real = double;
  using Scalar = double;
  using Site = qflip::Site;

  DirectSpace(const LearnView& job, const Model& model, Uint64 explore_below, Turn& turn)
      : job_(job), model_(model), explore_below_(explore_below), turn_(turn) {}

  static Site site_of(int state) { return {state}; }
  [[nodiscard]] Site site_of(int state, int pair) const {
    return Model::has_copies ? Site{state, pair - job_.world.first_pair[state]} : Site{pair};
  }

  [[nodiscard]] RandomBlock bits() const { return turn_.random[turn_.now.steps + 1]; }

  template <class Vector>
  [[nodiscard]] double value(Vector vector, Site site) const {
    return model_.value(site.row, copy_for(vector, site));
  }

  [[nodiscard]] double td_error(const Step<DirectSpace>& step) const {
    if constexpr (defers) {
      return step.cost - pay_and_find_fall(step);
    } else {
      return step.cost + step.discount * value(Weights{}, step.next) - value(Weights{}, step.here);
    }
  }

  template <class Vector>
  void descend(Vector vector, double amount, Site site) const {
    if constexpr (defers) {
      turn_.owed_row = site.row;
      turn_.owed = amount * step_size(site);
    } else {
      model_.add(site.row, amount * step_size(site), copy_for(vector, site));
    }
  }

  void extend_trace(Site site, [[maybe_unused]] double amount, [[maybe_unused]] double rho) {
    assert(amount == 1 && rho == 1);
    traced_ = site;
  }

  void follow_trace(double amount) const { descend(Weights{}, amount, traced_); }
  static void cut_trace_unless_greedy(const Step<DirectSpace>& /*step*/) {}

  [[nodiscard]] double least(Target, int state) const { return least_of(actions(Weights{}, state), state); }

  template <class Vector>
  [[nodiscard]] Site greedy(Vector vector, int state, Uint32 word) const {
    return site_of(state, first_at(state) + actions(vector, state).choose(count_at(state), false, word).index);
  }

  [[nodiscard]] double expected(int state) const {
    ActionValues values = actions(Weights{}, state);
    const double mean = values.mean_of(count_at(state));
    const double lowest = least_of(values, state);
    return lowest + job_.rules.epsilon * (mean - lowest);
  }

  double choose_next(int state) {
    const Chosen chosen = choose(state, next_bits());
    turn_.now.chosen_pair = chosen.index;
    return chosen.value;
  }

  [[nodiscard]] int act(const RandomBlock& bits) const {
    return turn_.now.chosen_pair >= 0 ? turn_.now.chosen_pair : choose(turn_.now.state, bits).index;
  }

  void count_visit(Site site) const {
    if (is_table && job_.rules.counts_visits) ++turn_.weights[job_.layout.visits + site.row];
  }

  void pause() const {
    if constexpr (defers) model_.add(turn_.owed_row, turn_.owed, turn_.weights);
  }

 private:
  static constexpr bool is_table = std::is_same_v<Model, SimdTable>;
  static constexpr bool defers = std::is_same_v<Model, SimdDense<false>> && !rule_has<A, Trait::controls>;

  [[nodiscard]] double* start_of(Weights) const { return turn_.weights; }
  [[nodiscard]] double* start_of(Second) const { return turn_.weights + job_.layout.second; }

  template <class Vector>
  [[nodiscard]] double* copy_for(Vector vector, Site site) const {
    if constexpr (Model::has_copies) return start_of(vector) + model_.copy_offset(site.block);
    return start_of(vector);
  }

  [[nodiscard]] double step_size(Site site) const {
    if (turn_.alpha_decay == 0) return turn_.alpha;
    const bool by_visit = is_table && !job_.rules.decays_by_episode;
    const double age = by_visit ? turn_.weights[job_.layout.visits + site.row] : age_of(job_.rules, turn_.now);
    return turn_.alpha * step_decay(turn_.alpha_decay, age);
  }

  // V(here) − discount·V(next), under the weights that the owed update gives.
  [[nodiscard]] double pay_and_find_fall(const Step<DirectSpace>& step) const {
    return LoopTeam::dot_of(
        model_.features.stride, [w = turn_.weights, owed = broadcast<Doubles>(turn_.owed),
                                 discount = broadcast<Doubles>(-step.discount), before = model_.row_of(turn_.owed_row),
                                 here = model_.row_of(step.here.row), there = model_.row_of(step.next.row)](Int64 i) {
          const Doubles weights = fused(owed, load<Doubles>(before + i), load<Doubles>(w + i));
          store(w + i, weights);
          return std::pair(weights, fused(discount, load<Doubles>(there + i), load<Doubles>(here + i)));
        });
  }

  [[nodiscard]] int first_at(int state) const { return job_.world.first_pair[state]; }
  [[nodiscard]] int count_at(int state) const { return first_at(state + 1) - first_at(state); }
  [[nodiscard]] RandomBlock next_bits() const { return turn_.random[turn_.now.steps + 2]; }

  // For Average they are twice as large, which changes no choice.
  template <class Vector>
  [[nodiscard]] ActionValues actions(Vector vector, int state) const {
    if constexpr (std::is_same_v<Vector, Average>) {
      ActionValues sums = actions(Weights{}, state);
      sums.add(actions(Second{}, state));
      return sums;
    } else {
      return model_.actions(Model::has_copies ? state : first_at(state), count_at(state), start_of(vector));
    }
  }

  // In a table, one look at the next state's values serves its choice too, unless this update is about to change them.
  [[nodiscard]] double least_of(ActionValues values, int state) const {
    if constexpr (is_table) {
      const RandomBlock bits = next_bits();
      const Chosen chosen = values.choose(count_at(state), bits[explore_word] < explore_below_, bits[action_word]);
      turn_.now.chosen_pair = state == turn_.now.state ? -1 : first_at(state) + chosen.index;
      return chosen.least;
    } else {
      return values.least_of(count_at(state))[0];
    }
  }

  [[nodiscard]] Chosen choose(int state, const RandomBlock& bits) const {
    const bool explores = bits[explore_word] < explore_below_;
    if (Model::skips_values_to_explore && explores) {
      const int pair = first_at(state) + pick_below(count_at(state), bits[action_word]);
      return {pair, value(Weights{}, site_of(state, pair))};
    }
    const Chosen action =
        actions(typename Rule<A>::Estimate{}, state).choose(count_at(state), explores, bits[action_word]);
    return {first_at(state) + action.index, action.value, action.least};
  }

  const LearnView& job_;
  const Model& model_;
  Uint64 explore_below_;
  Turn& turn_;
  Site traced_{0};
};

}  // namespace qflip::cpu

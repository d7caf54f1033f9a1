// Control on lanes: the values of a state's actions lie side by side, and a choice is a few votes. The choices are
// those of kernels/learn/action_list.hpp.
#pragma once

#include "kernels/cuda/learners/lane_space.cuh"
#include "kernels/learn/action_list.hpp"

namespace qflip::cuda {

// Member m holds the state's actions m, m + Lanes and so on.
template <class Real, int Lanes, int Each = 1>
struct LaneActions {
  using Group = LaneGroup<Lanes>;
  static_assert(Lanes * Each <= 32);

  int first_pair;
  int count;
  std::array<Real, Each> values;  // infinite beyond the last action
  Real least;

  // value(pair) is called only by the member that holds the pair.
  template <class Value>
  static __device__ LaneActions read(const World& world, int state, Value value) {
    LaneActions actions;
    actions.first_pair = world.first_pair[state];
    actions.count = world.first_pair[state + 1] - actions.first_pair;
#pragma unroll
    for (int k = 0; k < Each; ++k) {
      actions.values[k] = actions.holds(k) ? value(actions.first_pair + k * Lanes + Group::member()) : Real(INFINITY);
      actions.least = k == 0 ? actions.values[0] : smaller(actions.least, actions.values[k]);
    }
    actions.least = Group::least(actions.least);
    return actions;
  }

  [[nodiscard]] __device__ bool holds(int k) const { return k * Lanes + Group::member() < count; }

  [[nodiscard]] __device__ Real value_of(int action) const {
    Real own = values[0];
#pragma unroll
    for (int k = 1; k < Each; ++k) own = action >= k * Lanes ? values[k] : own;
    return Group::from(action, own);
  }

  // A bit for each action that has the least value. NaNs leave none, and the first action then stands in.
  [[nodiscard]] __device__ unsigned greedy() const {
    unsigned best = 0;
#pragma unroll
    for (int k = 0; k < Each; ++k) best |= Group::ballot(holds(k) && values[k] == least) << k * Lanes;
    return larger(best, 1U);
  }

  [[nodiscard]] __device__ Real odds(int k, Real coldness) const {
    if (!holds(k)) return 0;
    const Real exponent = (least - values[k]) * coldness;
    if constexpr (std::is_same_v<Real, double>) {
      return portable_exp(exponent);
    } else {
      return std::exp(exponent);
    }
  }

  // The first action at which the odds so far reach the word's share of all the odds.
  [[nodiscard]] __device__ int boltzmann(Real coldness, Uint32 word) const {
    std::array<Real, Each> so_far;
    Real total = 0;
#pragma unroll
    for (int k = 0; k < Each; ++k) {
      so_far[k] = total + Group::running_sum(odds(k, coldness));
      total = Group::from(Lanes - 1, so_far[k]);
    }
    const Real goal = total * ((static_cast<Real>(word) + Real(0.5)) * Real(0x1p-32));
    int passed = 0;
#pragma unroll
    for (int k = 0; k < Each; ++k) passed += __popc(Group::ballot(so_far[k] < goal));
    return smaller(passed, count - 1);
  }

  // Of the values, where the member's kth has weight(k).
  template <class Weight>
  [[nodiscard]] __device__ Real mean(Weight weight) const {
    Real total = 0;
    Real sum = 0;
#pragma unroll
    for (int k = 0; k < Each; ++k) {
      if (!holds(k)) continue;
      const Real own = weight(k);
      total += own;
      sum += own * values[k];
    }
    sum = Group::sum(sum);
    return sum / Group::sum(total);
  }
};

// Adds the operations of control to a space that gives actions_at(vector, state), and says whether an update
// `changes_one_state` only.
template <class Space>
class Acting : public Space {
 public:
  using Group = typename Space::Group;
  using Real = typename Space::Real;
  using Space::job;
  using Space::now;

  __device__ Acting(Learner<Group>& learner, const LaneJob& lanes) : Space(learner, lanes) {}

  // The pair that this step takes. The step before has often read its state's values already.
  __device__ int act() {
    LearnerState& state = this->learner_.now;
    int pair = state.chosen_pair;
    if (Group::any_learner(pair < 0)) {
      if (!Space::changes_one_state || Group::any_learner(unchanged_state_ != state.state))
        actions_ = this->actions_at(Weights{}, state.state);
      const int action = choose();
      if (pair < 0) pair = actions_.first_pair + action;
    }
    state.chosen_pair = -1;
    return pair;
  }

  __device__ Real least(Target, int state) {
    look_at(Target{}, state);
    return actions_.least;
  }

  __device__ Real expected(int state) {
    look_at(Weights{}, state);
    if (job().rules.boltzmann) return actions_.mean([&, cold = coldness()](int k) { return actions_.odds(k, cold); });
    const Real mean = actions_.mean([](int) { return Real(1); });
    return actions_.least + static_cast<Real>(job().rules.epsilon) * (mean - actions_.least);
  }

  __device__ Real choose_next(int state) {
    look_at(Weights{}, state);
    const int action = choose();
    this->learner_.now.chosen_pair = actions_.first_pair + action;
    return actions_.value_of(action);
  }

  __device__ void cut_trace_unless_greedy(const Step<Acting>& /*step*/) { this->clear_trace(!chose_greedily_); }

  __device__ void begin_episode() {
    Space::begin_episode();
    LearnerState& state = this->learner_.now;
    state.chosen_pair = -1;
    if (job().rules.boltzmann && state.temperature_share > 1e-200)
      state.temperature_share *= job().rules.temperature_decay;
  }

 private:
  template <class Vector>
  __device__ void look_at(Vector vector, int state) {
    actions_ = this->actions_at(vector, state);
    unchanged_state_ = state == now().state ? -1 : state;
  }

  [[nodiscard]] __device__ Real coldness() const { return 1 / static_cast<Real>(temperature(job().rules, now())); }

  __device__ int choose() {
    const Uint32 word = this->upcoming_word(action_word);
    const unsigned greedy = actions_.greedy();
    int action = 0;
    if (job().rules.boltzmann) {
      action = actions_.boltzmann(coldness(), word);
    } else if (this->upcoming_word(explore_word) < explore_below_) {
      action = pick_below(actions_.count, word);
    } else {
      unsigned rest = greedy;
#pragma unroll 1
      for (int to_skip = pick_below(__popc(greedy), word); to_skip > 0; --to_skip) rest &= rest - 1;
      action = __ffs(static_cast<int>(rest)) - 1;
    }
    chose_greedily_ = (greedy >> action & 1U) != 0;
    return action;
  }

  Uint64 explore_below_ = job().rules.explore_below();
  typename Space::Actions actions_{};
  int unchanged_state_ = -1;  // whose values those are, unless the step's update may have changed them
  bool chose_greedily_ = true;
};

}  // namespace qflip::cuda

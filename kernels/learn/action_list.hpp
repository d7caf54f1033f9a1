// The values of a state's actions, and the choices that policies make among them. The least value is the best.
#pragma once

#include "kernels/learn/learner.hpp"

namespace qflip {

template <class Model>
QFLIP_HOST_DEVICE Site pair_site(const LearnView& job, int state, int pair) {
  if (std::is_same_v<Model, TabularModel> || job.features.copies == 0) return {pair};
  return {state, job.world.action[pair]};
}

// A choice takes several passes over the values, so the first `Kept` are worked out only once.
template <int Kept, class Value>
class ActionList {
 public:
  QFLIP_KERNEL ActionList(const World& world, int state, Value value)
      : first_(world.first_pair[state]), end_(world.first_pair[state + 1]), value_(value) {
    assert(state < world.states && first_ < end_);
    for (int pair = first_; pair < end_; ++pair) {
      const double found = value(pair);
      if (is_kept(pair)) kept_[pair - first_] = found;
      first_least_ = found < least_ ? pair : first_least_;
      last_least_ = found <= least_ ? pair : last_least_;
      least_ = smaller(least_, found);
    }
  }

  [[nodiscard]] QFLIP_KERNEL double least() const { return least_; }
  QFLIP_KERNEL double operator[](int pair) const { return is_kept(pair) ? kept_[pair - first_] : value_(pair); }

  // Calls visit(pair, value).
  template <class Visit>
  QFLIP_KERNEL void for_each(Visit visit) const {
    for (int pair = first_; pair < end_; ++pair) visit(pair, (*this)[pair]);
  }

  [[nodiscard]] QFLIP_KERNEL int ties() const {
    int count = 0;
    for_each([&](int, double value) { count += value == least_ ? 1 : 0; });
    return count;
  }

  // Evenly among those that tie.
  [[nodiscard]] QFLIP_KERNEL int greedy(Uint32 word) const {
    if (first_least_ >= last_least_) return first_least_;
    int to_skip = pick_below(ties(), word);
    int chosen = first_;
    for_each([&](int, double value) {
      to_skip -= value == least_ ? 1 : 0;
      chosen += to_skip >= 0 ? 1 : 0;
    });
    return chosen;
  }

  // With odds of exp(−coldness·value).
  [[nodiscard]] QFLIP_KERNEL int boltzmann(double coldness, Uint32 word) const {
    double left = 0;
    for_each([&](int, double value) { left += odds(value, coldness); });
    left *= (word + 0.5) * 0x1p-32;
    int chosen = first_;
    for_each([&](int pair, double value) {
      chosen = left > 0 ? pair : chosen;
      left -= odds(value, coldness);
    });
    return chosen;
  }

  [[nodiscard]] QFLIP_KERNEL double boltzmann_mean(double coldness) const {
    double total = 0;
    double sum = 0;
    for_each([&](int, double value) {
      const double weight = odds(value, coldness);
      total += weight;
      sum += weight * value;
    });
    return sum / total;
  }

  [[nodiscard]] QFLIP_KERNEL double mean() const {
    double sum = 0;
    for_each([&](int, double value) { sum += value; });
    return sum / (end_ - first_);
  }

 private:
  [[nodiscard]] QFLIP_KERNEL bool is_kept(int pair) const { return Kept > 0 && pair - first_ < Kept; }

  [[nodiscard]] QFLIP_KERNEL double odds(double value, double coldness) const {
    return portable_exp((least_ - value) * coldness);
  }

  int first_;
  int end_;
  Value value_;
  double least_ = INFINITY;
  int first_least_ = first_;
  int last_least_ = first_;
  std::array<double, Kept + 1> kept_;
};

// `value` takes a pair.
template <class Model, class Value>
QFLIP_KERNEL auto list_actions(const World& world, int state, Value value) {
  return ActionList<std::is_same_v<Model, TabularModel> ? 0 : 16, Value>(world, state, value);
}

}  // namespace qflip

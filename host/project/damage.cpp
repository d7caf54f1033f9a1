#include "host/project/damage.hpp"

#include <algorithm>

#include "host/errors.hpp"
#include "host/exact/chain.hpp"

namespace qflip {

DamageMeter::DamageMeter(const Mdp& mdp, const QTable& table, double regret_threshold)
    : mdp_(mdp), table_(table), regret_threshold_(regret_threshold) {
  for (const double q : table.q) largest_ = larger(largest_, std::abs(q));
  tie_width_ = value_tie_share * largest_;
  for (int pair = 0; pair < mdp.pairs(); ++pair)
    sq_norm_ += table.weights[mdp.state_of(pair)] * square(table.q[pair] / largest_);
  if (!(sq_norm_ > 0))
    throw InputError("{}: every Q-value that has weight is zero, so there is nothing to fit", mdp.name);
}

// The two states have as many actions, and take a lane each.
std::array<StateDamage, 2> DamageMeter::at_states(int first, int second, const std::vector<double>& fit) const {
  using Two [[gnu::vector_size(16)]] = double;
  using Counts = decltype(Two{} > 0);
  const int count = mdp_.first_pair[first + 1] - mdp_.first_pair[first];
  const auto both = [a = mdp_.first_pair[first], b = mdp_.first_pair[second]](const std::vector<double>& values,
                                                                              int action) {
    return Two{values[a + action], values[b + action]};
  };
  const double width = tie_width_;
  const Counts sign = std::bit_cast<Counts>(-Two{});
  Counts flips{};
  Counts unkept{};
  Two best = both(table_.q, 0);
  Two best_fitted = both(fit, 0);
  for (int i = 1; i < count; ++i) {
    const Two q = both(table_.q, i);
    const Two fitted = both(fit, i);
    best = q < best ? q : best;
    best_fitted = fitted < best_fitted ? fitted : best_fitted;
    for (int j = 0; j < i; ++j) {
      const auto rise = std::bit_cast<Counts>(q - both(table_.q, j));
      const auto kept = std::bit_cast<Two>(std::bit_cast<Counts>(fitted - both(fit, j)) ^ (rise & sign));
      const Counts ordered = std::bit_cast<Two>(rise & ~sign) > width;
      flips -= ordered & (kept < -width);
      unkept -= ordered & (kept <= width);
    }
  }
  Two greedy{};
  Two changed{};
  Two regret_over{};
  Two regret{};
  for (int i = 0; i < count; ++i) {
    const Two chosen = both(fit, i) > best_fitted + width ? Two{} : Two{1, 1};
    const Two loss = both(table_.q, i) - best;
    greedy += chosen;
    changed += loss > width ? chosen : Two{};
    regret_over += loss > regret_threshold_ + width ? chosen : Two{};
    regret += chosen * loss;
  }
  const double pairs = larger(1.0, count * (count - 1.0) / 2);
  const auto lane = [&](int k) {
    return StateDamage{static_cast<double>(flips[k]) / pairs, static_cast<double>(unkept[k] - flips[k]) / pairs,
                       changed[k] / greedy[k], regret_over[k] / greedy[k], regret[k] / greedy[k]};
  };
  return {lane(0), lane(1)};
}

Damage DamageMeter::measure(const std::vector<double>& fit) const {
  using enum Measure;
  Damage damage;
  const auto add = [&, unit = 1 / largest_](int state, const StateDamage& own) {
    const double weight = table_.weights[state];
    double sq_error = 0;
    for (int pair = mdp_.first_pair[state]; pair < mdp_.first_pair[state + 1]; ++pair)
      sq_error += square((fit[pair] - table_.q[pair]) * unit);
    damage[rel_sq_error] += weight * sq_error;
    damage[flip] += weight * own.flip;
    damage[tied] += weight * own.tied;
    damage[changed] += weight * own.changed;
    damage[regret_over] += weight * own.regret_over;
  };
  const auto actions = [&](int state) { return mdp_.first_pair[state + 1] - mdp_.first_pair[state]; };
  for (int state = 0; state < mdp_.states; ++state) {
    if (table_.weights[state] == 0) continue;
    const bool pairs_up =
        state + 1 < mdp_.states && table_.weights[state + 1] > 0 && actions(state + 1) == actions(state);
    const auto own = at_states(state, pairs_up ? state + 1 : state, fit);
    add(state, own[0]);
    if (pairs_up) add(++state, own[1]);
  }
  damage[rel_sq_error] /= sq_norm_;
  damage[rel_rmse] = std::sqrt(damage[rel_sq_error]);
  damage[all_kept] = damage[changed] == 0 ? 1 : 0;
  if (mdp_.starts.empty()) return damage;

  const Chain chain(mdp_, greedy_policy(mdp_, fit, tie_width_));
  damage[never_finish] = chain.can_end() ? 0 : 1;
  damage[may_not_finish] = chain.surely_ends() ? 0 : 1;
  damage.policy_value = chain.values()[0];
  return damage;
}

}  // namespace qflip

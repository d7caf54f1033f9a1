#include "host/experiments/project/damage.hpp"

#include "host/errors.hpp"
#include "host/model/exact/chain.hpp"

namespace qflip {

TableScale scale_of(const Mdp& mdp, const QTable& table) {
  const auto for_each_weighted = [&](auto visit) {
    for (int state = 0; state < mdp.states; ++state) {
      for (int pair = mdp.first_pair[state]; table.weights[state] > 0 && pair < mdp.first_pair[state + 1]; ++pair)
        visit(table.weights[state], table.q[pair]);
    }
  };
  double largest = 0;
  for_each_weighted([&](double, double q) { largest = larger(largest, std::abs(q)); });
  if (largest == 0) throw InputError("{}: every Q-value that has weight is zero, so there is nothing to fit", mdp.name);
  TableScale scale{.unit = std::ldexp(1.0, -larger(std::ilogb(largest), -1000))};
  for_each_weighted([&](double weight, double q) { scale.sq_norm += weight * square(q * scale.unit); });
  return scale;
}

int first_greedy_pair(const Mdp& mdp, ActionIntervals values, int state) {
  const double cutoff = values.greedy_cutoff(mdp.first_pair[state + 1] - mdp.first_pair[state]);
  int action = 0;
  while (values.low(action) > cutoff) ++action;
  return mdp.first_pair[state] + action;
}

PolicyOutcome evaluate_even_policy(const Mdp& mdp, const Policy& list_pairs) {
  if (mdp.starts.empty()) return {};
  const Chain chain(mdp, [&](int state, std::vector<Choice>& choices) {
    list_pairs(state, choices);
    for (Choice& choice : choices) choice.probability = 1.0 / static_cast<double>(choices.size());
  });
  return {chain.can_end(), chain.surely_ends(), chain.values()[0]};
}

StateDamage DamageMeter::at_state(int state, const Fit& fit) const {
  return state_damage(mdp_.first_pair[state + 1] - mdp_.first_pair[state], intervals_at(mdp_, table_, state),
                      intervals_at(mdp_, fit, state), scale_.unit, regret_threshold_);
}

Damage DamageMeter::measure(const Fit& fit) const {
  StateDamage sum{};
  for (int state = 0; state < mdp_.states; ++state) {
    const double weight = table_.weights[state];
    if (weight == 0 || mdp_.is_terminal(state)) continue;
    const StateDamage own = at_state(state, fit);
    sum.sq_error += weight * own.sq_error;
    sum.flip += weight * own.flip;
    sum.tied += weight * own.tied;
    sum.changed += weight * own.changed;
    sum.regret_over += weight * own.regret_over;
    sum.regret += weight * own.regret;
  }
  const auto list_greedy = [&](int state, std::vector<Choice>& choices) {
    const ActionIntervals values = intervals_at(mdp_, fit, state);
    const int actions = mdp_.first_pair[state + 1] - mdp_.first_pair[state];
    const double cutoff = values.greedy_cutoff(actions);
    for (int k = 0; k < actions; ++k) {
      if (!(values.low(k) > cutoff)) choices.push_back({mdp_.first_pair[state] + k});
    }
  };
  return summarise(sum, evaluate_even_policy(mdp_, list_greedy));
}

Damage DamageMeter::summarise(const StateDamage& sum, const PolicyOutcome& policy) const {
  using enum Measure;
  Damage damage{.regret = sum.regret, .policy_value = policy.value};
  damage[rel_sq_error] = sum.sq_error / scale_.sq_norm;
  damage[rel_rmse] = std::sqrt(damage[rel_sq_error]);
  damage[flip] = sum.flip;
  damage[tied] = sum.tied;
  damage[changed] = sum.changed;
  damage[regret_over] = sum.regret_over;
  damage[all_kept] = sum.changed == 0 ? 1 : 0;
  if (mdp_.starts.empty()) return damage;
  damage[never_finish] = policy.can_end ? 0 : 1;
  damage[may_not_finish] = policy.surely_ends ? 0 : 1;
  return damage;
}

}  // namespace qflip

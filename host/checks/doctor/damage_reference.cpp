#include "host/checks/doctor/damage_reference.hpp"

#include <algorithm>
#include <ranges>

#include "host/model/exact/chain.hpp"

namespace qflip {
namespace {

// By how much pair a is sure to cost less than pair b. It is not positive if they tie.
double sure_advantage(const auto& values, int a, int b) {
  return (values.q[b] - values.errors[b]) - (values.q[a] + values.errors[a]);
}

auto pairs_at(const Mdp& mdp, int state) { return std::views::iota(mdp.first_pair[state], mdp.first_pair[state + 1]); }

std::vector<Choice> unbeaten_pairs(const Mdp& mdp, const Fit& fit, int state) {
  std::vector<Choice> choices;
  for (const int pair : pairs_at(mdp, state)) {
    if (std::ranges::none_of(pairs_at(mdp, state), [&](int rival) { return sure_advantage(fit, rival, pair) > 0; }))
      choices.push_back({pair});
  }
  for (Choice& choice : choices) choice.probability = 1.0 / static_cast<double>(choices.size());
  return choices;
}

void add_reference_flips(const Mdp& mdp, const QTable& table, const Fit& fit, int state, Damage& damage) {
  const double actions = mdp.first_pair[state + 1] - mdp.first_pair[state];
  for (const int better : pairs_at(mdp, state)) {
    for (const int worse : pairs_at(mdp, state)) {
      if (!(sure_advantage(table, better, worse) > 0) || sure_advantage(fit, better, worse) > 0) continue;
      damage[sure_advantage(fit, worse, better) > 0 ? Measure::flip : Measure::tied] +=
          table.weights[state] / (actions * (actions - 1) / 2);
    }
  }
}

}  // namespace

Damage reference_damage(const Mdp& mdp, const QTable& table, const Fit& fit, double regret_threshold) {
  using enum Measure;
  Damage damage;
  long double sq_error = 0;
  long double sq_norm = 0;
  for (int state = 0; state < mdp.states; ++state) {
    const double weight = table.weights[state];
    for (const int pair : pairs_at(mdp, state)) {
      sq_error += weight * square<long double>(fit.q[pair] - table.q[pair]);
      sq_norm += weight * square<long double>(table.q[pair]);
    }
    add_reference_flips(mdp, table, fit, state, damage);
    for (const auto& [pair, probability] : unbeaten_pairs(mdp, fit, state)) {
      double sure_loss = 0;
      double loss = 0;
      for (const int rival : pairs_at(mdp, state)) {
        sure_loss = std::max(sure_loss, sure_advantage(table, rival, pair));
        loss = std::max(loss, table.q[pair] - table.q[rival]);
      }
      if (sure_loss == 0) continue;
      damage[changed] += weight * probability;
      damage[regret_over] += sure_loss > regret_threshold ? weight * probability : 0;
      damage.regret += weight * probability * loss;
    }
  }
  damage[rel_sq_error] = static_cast<double>(sq_error / sq_norm);
  damage[rel_rmse] = std::sqrt(damage[rel_sq_error]);
  damage[all_kept] = damage[changed] == 0 ? 1 : 0;
  if (mdp.starts.empty()) return damage;

  const Chain chain(mdp, [&](int state, std::vector<Choice>& choices) { choices = unbeaten_pairs(mdp, fit, state); });
  damage[never_finish] = chain.can_end() ? 0 : 1;
  damage[may_not_finish] = chain.surely_ends() ? 0 : 1;
  damage.policy_value = chain.values()[0];
  return damage;
}

}  // namespace qflip

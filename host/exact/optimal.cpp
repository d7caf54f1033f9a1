#include "host/exact/optimal.hpp"

#include <algorithm>

#include "host/errors.hpp"
#include "host/exact/chain.hpp"
#include "host/exact/endings.hpp"
#include "host/exact/track_sweep.hpp"
#include "host/runs/interruption.hpp"

namespace qflip {
namespace {

double largest_finite(const std::vector<double>& values) {
  double largest = 0;
  for (const double value : values) largest = std::isfinite(value) ? larger(largest, std::abs(value)) : largest;
  return largest;
}

// The size of the terms of a pair's Q-value, which its rounding is relative to. A huge penalty elsewhere has no say.
double magnitude_of(const Mdp& mdp, int pair, const std::vector<double>& values) {
  double sum = 0;
  mdp.for_each_outcome(pair, [&](double chance, int next, double cost) {
    sum += chance * (std::abs(cost) + mdp.gamma * std::abs(values[next]));
  });
  return sum;
}

// Gauss–Seidel, in alternating directions so that values travel quickly either way.
template <class Update>
void sweep(const Mdp& mdp, int number, Update update) {
  for (int k = 0; k < mdp.states; ++k) update(number % 2 == 0 ? k : mdp.states - 1 - k);
}

void end_sweep(const Mdp& mdp, std::vector<double>& values) {
  throw_if_interrupted();
  values[mdp.restart()] = 0;
  for (const int start : mdp.starts) values[mdp.restart()] += values[start] / static_cast<double>(mdp.starts.size());
}

SweepChange sweep_values(const Mdp& mdp, int number, std::vector<double>& values) {
  SweepChange seen;
  sweep(mdp, number, [&](int state) {
    double best = mdp.is_terminal(state) ? 0 : INFINITY;
    mdp.for_each_q(state, values.data(), [&](int, double q) { best = smaller(best, q); });
    seen.change = larger(seen.change, std::abs(best - values[state]));
    seen.largest = larger(seen.largest, std::abs(best));
    seen.smallest = best == 0 ? seen.smallest : smaller(seen.smallest, std::abs(best));
    values[state] = best;
  });
  return seen;
}

// Succeeds once the error is provably negligible. A sweep that changes no value by more than δ leaves an error of at
// most δ times the horizon, which is 1/(1−γ), or the largest value over the least cost if every step costs something.
bool iterate_values(const Mdp& mdp, std::vector<double>& values) {
  double least_cost = mdp.track ? 1 : INFINITY;
  for (int pair = 0; !mdp.track && pair < mdp.pairs(); ++pair)
    least_cost = std::min(least_cost, mdp.expected_cost(pair));
  if (mdp.gamma == 1 && least_cost <= 0) return false;
  // From above, good routes spread at once. From below, every loop would have to be priced out step by step.
  for (int state = 0; state < mdp.states; ++state) values[state] = mdp.track ? 1e4 : 0;
  values[mdp.restart()] = values[0];

  std::optional<TrackSweeper> on_track;
  if (mdp.track) on_track.emplace(mdp);
  for (int number = 0; number < (mdp.track || mdp.gamma < 0.98 ? 2000 : 200); ++number) {
    const double restart_before = values[mdp.restart()];
    auto [change, largest, smallest] = on_track ? on_track->sweep(number, values) : sweep_values(mdp, number, values);
    end_sweep(mdp, values);
    change = larger(change, std::abs(values[mdp.restart()] - restart_before));
    const double horizon = std::min(1 / (1 - mdp.gamma), least_cost > 0 ? largest / least_cost : INFINITY);
    if (change * horizon <= 1e-11 * smallest) return true;
  }
  return false;
}

// Policy iteration with exact evaluation. Only a strict gain changes an action, so a policy that stops ending has
// found a loop that gains for ever.
void iterate_policies(const Mdp& mdp, Endings endings, std::vector<double>& values) {
  std::vector<int>& policy = endings.policy;
  const Policy current = [&](int state, std::vector<Choice>& choices) {
    if (policy[state] != stop_here) choices.push_back({policy[state], 1});
  };
  bool changed = true;
  for (int round = 0; changed; ++round) {
    const std::vector<double> by_node = Chain(mdp, current, /*every_state=*/true).values();
    for (int state = 0; state < mdp.states; ++state) {
      if (!std::isfinite(by_node[state + 1])) {
        throw InputError(
            "{}: values are unbounded at gamma = 1, since state {} reaches a loop that gains for ever; use a --gamma "
            "below 1",
            mdp.name, state + mdp.first_id);
      }
      values[state] = endings.dead[state] ? INFINITY : by_node[state + 1];
    }
    values[mdp.restart()] = by_node[0];

    // Values far below the largest can be mostly rounding, and chasing that must not go on for ever.
    const double noise = round < 30 ? 0 : 1e-12 * largest_finite(values);
    changed = false;
    for (int number = 0; number == 0 || (changed && number < 8); ++number) {
      sweep(mdp, number, [&](int state) {
        const auto consider = [&](int pair, double q) {
          if (!(q < values[state])) return;
          if (values[state] - q <= noise + 1e-12 * (pair == stop_here ? 0 : magnitude_of(mdp, pair, values))) return;
          values[state] = q;
          changed = changed || policy[state] != pair;
          policy[state] = pair;
        };
        if (endings.can_rest[state]) consider(stop_here, 0);
        mdp.for_each_q(state, values.data(), consider);
      });
      end_sweep(mdp, values);
    }
  }
}

Endings greedy_start(const Mdp& mdp, const std::vector<double>& values) {
  Endings start{std::vector<bool>(mdp.states), std::vector<bool>(mdp.states), std::vector<int>(mdp.states, stop_here)};
  for (int state = 0; state < mdp.states; ++state) {
    double best = INFINITY;
    mdp.for_each_q(state, values.data(), [&](int pair, double q) {
      if (q < best) std::tie(best, start.policy[state]) = std::pair(q, pair);
    });
  }
  return start;
}

}  // namespace

OptimalValues::OptimalValues(const Mdp& mdp) : mdp_(mdp), values_(mdp.states + 2) {
  if (iterate_values(mdp, values_)) return;
  if (mdp.gamma < 1) {
    iterate_policies(mdp, greedy_start(mdp, values_), values_);
    return;
  }
  const Endings endings = find_endings(mdp, std::vector<bool>(mdp.pairs(), true), std::vector<bool>(mdp.states, true));
  if (std::ranges::count(endings.dead, true) > 0) {
    // A gaining loop among the dead states would go unseen below, so look for one with every state free to stop.
    iterate_policies(
        mdp,
        {std::vector<bool>(mdp.states, true), std::vector<bool>(mdp.states), std::vector<int>(mdp.states, stop_here)},
        values_);
  }
  for (const int start : mdp.starts) {
    if (!endings.dead[start]) continue;
    throw InputError(
        "{}: values are unbounded at gamma = 1, since no policy is sure to end from start state {}; use a --gamma "
        "below 1",
        mdp.name, start + mdp.first_id);
  }
  iterate_policies(mdp, endings, values_);
}

double OptimalValues::q(int pair) const {
  double sum = 0;
  mdp_.for_each_outcome(
      pair, [&](double chance, int next, double cost) { sum += chance * (cost + mdp_.gamma * values_[next]); });
  return sum;
}

double OptimalValues::largest_finite_q() const {
  double largest = 0;
  for (int state = 0; state < mdp_.states; ++state) {
    mdp_.for_each_q(state, values_.data(),
                    [&](int, double q) { largest = std::isfinite(q) ? larger(largest, std::abs(q)) : largest; });
  }
  return largest;
}

void OptimalValues::find_optimal_pairs(int state, std::vector<Choice>& choices) const {
  double least = INFINITY;
  int best = mdp_.first_pair[state];
  mdp_.for_each_q(state, values_.data(), [&](int pair, double q) {
    if (q < least) std::tie(least, best) = std::pair(q, pair);
  });
  mdp_.for_each_q(state, values_.data(), [&](int pair, double q) {
    if (q == least || q - least <= value_tie_share * magnitude_of(mdp_, best, values_)) choices.push_back({pair, 0});
  });
  for (Choice& choice : choices) choice.probability = 1.0 / static_cast<double>(choices.size());
}

// Without discounting, a free loop ties with the way out that gives it its value. So prefer the ties that lead there.
std::vector<int> OptimalValues::one_pair_each() const {
  std::vector<int> pairs(mdp_.states, stop_here);
  std::vector<bool> optimal(mdp_.pairs());
  std::vector<bool> worthless(mdp_.states);
  std::vector<Choice> choices;
  for (int state = 0; state < mdp_.states; ++state) {
    choices.clear();
    find_optimal_pairs(state, choices);
    for (const Choice& choice : choices) optimal[choice.pair] = true;
    if (!choices.empty()) pairs[state] = choices.front().pair;
    worthless[state] =
        choices.empty() || std::abs(values_[state]) <= value_tie_share * magnitude_of(mdp_, pairs[state], values_);
  }
  if (mdp_.gamma < 1 || mdp_.track) return pairs;
  const Endings endings = find_endings(mdp_, optimal, worthless);
  for (int state = 0; state < mdp_.states; ++state) {
    if (!endings.dead[state])
      pairs[state] = endings.policy[state] == stop_here ? endings.resting_pair[state] : endings.policy[state];
  }
  return pairs;
}

Policy OptimalValues::policy() const {
  Policy even = [this](int state, std::vector<Choice>& choices) { find_optimal_pairs(state, choices); };
  // Ties can close a loop whose gains and losses cancel, and that has no total.
  if (mdp_.gamma < 1 || mdp_.track || std::isfinite(Chain(mdp_, even).values()[0])) return even;
  return [pairs = one_pair_each()](int state, std::vector<Choice>& choices) {
    if (pairs[state] != stop_here) choices.push_back({pairs[state], 1});
  };
}

}  // namespace qflip

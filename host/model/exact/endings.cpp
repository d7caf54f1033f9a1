#include "host/model/exact/endings.hpp"

#include <algorithm>
#include <numeric>
#include <span>

namespace qflip {
namespace {

// For each state, and for the end, the pairs that can lead there.
class Arrivals {
 public:
  explicit Arrivals(const Mdp& mdp) : first_(mdp.states + 2) {
    for (int state = 0; state < mdp.states; ++state) states_.resize(mdp.first_pair[state + 1], state);
    const auto for_each_edge = [&](auto visit) {
      for (int pair = 0; pair < mdp.pairs(); ++pair) {
        mdp.for_each_outcome(pair, [&](double, int next, double) {
          for (const int to : next == mdp.restart() ? std::span(mdp.starts) : std::span<const int>(&next, 1))
            visit(pair, to);
        });
      }
    };
    for_each_edge([&](int, int to) { ++first_[to]; });
    std::partial_sum(first_.begin(), first_.end(), first_.begin());
    pairs_.resize(first_.back());
    for_each_edge([&](int pair, int to) { pairs_[--first_[to]] = pair; });
  }

  [[nodiscard]] std::span<const int> at(int state) const {
    return {pairs_.begin() + first_[state], pairs_.begin() + first_[state + 1]};
  }
  [[nodiscard]] int state_of(int pair) const { return states_[pair]; }

 private:
  std::vector<int> states_;
  std::vector<Int64> first_;
  std::vector<int> pairs_;
};

// Drops each `lost` state, then each pair that can lead to a dropped state, and each state that is left with no pair.
class Pruning {
 public:
  Pruning(const Mdp& mdp, const Arrivals& arrivals, std::vector<bool> usable)
      : arrivals_(arrivals), usable_(std::move(usable)), left_(mdp.states), dropped_(mdp.states) {
    for (int pair = 0; pair < mdp.pairs(); ++pair) left_[arrivals.state_of(pair)] += usable_[pair] ? 1 : 0;
  }

  void drop(int lost) {
    std::vector<int> waiting = {lost};
    while (!waiting.empty()) {
      const int state = waiting.back();
      waiting.pop_back();
      if (dropped_[state]) continue;
      dropped_[state] = true;
      for (const int pair : arrivals_.at(state)) {
        if (usable_[pair] && --left_[arrivals_.state_of(pair)] == 0) waiting.push_back(arrivals_.state_of(pair));
        usable_[pair] = false;
      }
    }
  }

  [[nodiscard]] bool usable(int pair) const { return usable_[pair]; }
  [[nodiscard]] bool has_pair(int state) const { return left_[state] > 0; }
  [[nodiscard]] const std::vector<bool>& dropped() const { return dropped_; }

 private:
  const Arrivals& arrivals_;
  std::vector<bool> usable_;
  std::vector<int> left_;
  std::vector<bool> dropped_;
};

Endings find_rests(const Mdp& mdp, const Arrivals& arrivals) {
  std::vector<bool> free(mdp.pairs());
  for (int pair = 0; pair < mdp.pairs(); ++pair) free[pair] = mdp.expected_cost(pair) == 0;
  Pruning pruning(mdp, arrivals, std::move(free));
  for (int state = 0; state < mdp.states; ++state) {
    if (!pruning.has_pair(state) && !mdp.is_terminal(state)) pruning.drop(state);
  }
  Endings rests{.can_rest = pruning.dropped(), .resting_pair = std::vector<int>(mdp.states, stop_here)};
  rests.can_rest.flip();
  for (int pair = mdp.pairs() - 1; pair >= 0; --pair) {
    if (pruning.usable(pair)) rests.resting_pair[arrivals.state_of(pair)] = pair;
  }
  return rests;
}

}  // namespace

bool stays_put(const Mdp& mdp, int state, int pair) {
  bool stays = true;
  mdp.for_each_outcome(pair, [&](double, int next, double) { stays = stays && next == state; });
  return stays;
}

// Search backward from the end along the pairs that risk no dead state. What is not found is dead, so search again.
Endings find_endings(const Mdp& mdp) {
  const Arrivals arrivals(mdp);
  const Endings rests = find_rests(mdp, arrivals);
  // Paying to stay put is no way out. If it counted, a row of dead ends would take a search for each.
  std::vector<bool> useful(mdp.pairs());
  for (int pair = 0; pair < mdp.pairs(); ++pair)
    useful[pair] = !stays_put(mdp, arrivals.state_of(pair), pair) || mdp.expected_cost(pair) == 0;
  Pruning safe(mdp, arrivals, std::move(useful));
  for (;;) {
    std::vector<bool> found = rests.can_rest;
    std::vector<int> frontier = {mdp.end()};
    for (int state = 0; state < mdp.states; ++state) {
      if (found[state]) frontier.push_back(state);
    }
    for (std::size_t k = 0; k < frontier.size(); ++k) {
      for (const int pair : arrivals.at(frontier[k])) {
        const int state = arrivals.state_of(pair);
        if (found[state] || !safe.usable(pair)) continue;
        found[state] = true;
        frontier.push_back(state);
      }
    }
    bool changed = false;
    for (int state = 0; state < mdp.states; ++state) {
      if (found[state] || safe.dropped()[state]) continue;
      safe.drop(state);
      changed = true;
    }
    if (!changed) return {rests.can_rest, safe.dropped(), rests.resting_pair};
  }
}

}  // namespace qflip

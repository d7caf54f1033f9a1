#include "host/model/mdp/mdp.hpp"

#include <algorithm>
#include <numeric>
#include <span>

namespace qflip {

int Mdp::actions() const { return track ? track_actions : std::max(std::ranges::max(action) + 1, table_columns); }

bool Mdp::can_end() const { return track || std::ranges::find(next, end()) != next.end(); }

bool Mdp::has_decision(int state) const { return !is_terminal(state) && !std::ranges::binary_search(absorbing, state); }

int Mdp::state_of(int pair) const {
  if (track) return pair / track_actions;
  return static_cast<int>(std::ranges::upper_bound(first_pair, pair) - first_pair.begin()) - 1;
}

void sort_by_pair(std::vector<MdpTransition>& transitions) {
  const auto before = [](const MdpTransition& a, const MdpTransition& b) { return pair_of(a) < pair_of(b); };
  if (!std::ranges::is_sorted(transitions, before)) std::ranges::stable_sort(transitions, before);
}

std::span<MdpTransition> rows_of_first_pair(std::span<MdpTransition> transitions) {
  const auto is_other = [&](const MdpTransition& row) { return pair_of(row) != pair_of(transitions.front()); };
  return {transitions.begin(), std::ranges::find_if(transitions, is_other)};
}

Mdp assemble_mdp(std::vector<MdpTransition> transitions, bool maximises, int least_states) {
  sort_by_pair(transitions);
  Mdp mdp{.states = least_states, .maximises = maximises};
  for (const MdpTransition& row : transitions) mdp.states = std::max({mdp.states, row.state + 1, row.next + 1});
  mdp.first_pair.resize(mdp.states + 1);
  mdp.next.reserve(transitions.size());
  mdp.probability.reserve(transitions.size());
  mdp.cost.reserve(transitions.size());
  for (auto first = transitions.begin(); first != transitions.end();) {
    const std::span rows = rows_of_first_pair({first, transitions.end()});
    double total = 0;
    for (const MdpTransition& row : rows) total += row.probability;
    for (const MdpTransition& row : rows) {
      if (row.probability == 0) continue;
      mdp.next.push_back(row.terminated ? mdp.end() : row.next);
      mdp.probability.push_back(row.probability / total);
      mdp.cost.push_back(mdp.shown(row.payoff));
    }
    ++mdp.first_pair[first->state + 1];
    mdp.action.push_back(first->action);
    mdp.first_outcome.push_back(static_cast<int>(mdp.next.size()));
    first += std::ssize(rows);
  }
  std::partial_sum(mdp.first_pair.begin(), mdp.first_pair.end(), mdp.first_pair.begin());
  // A state that only ever loops to itself for nothing is another way to write an end. Gymnasium marks such loops as
  // terminated, but so is a live state's last step, so those count only where no episode goes on into the state.
  std::vector<bool> ends(mdp.states + 1, true);
  std::vector<bool> entered(mdp.states + 1);
  for (const int next : mdp.next) entered[next] = true;
  for (const MdpTransition& row : transitions) {
    if (row.probability > 0 && (row.next != row.state || row.payoff != 0 || (row.terminated && entered[row.state])))
      ends[row.state] = false;
  }
  bool goes_on = false;
  for (int state = 0; state < mdp.states; ++state) {
    if (ends[state] && !mdp.is_terminal(state)) mdp.absorbing.push_back(state);
    goes_on = goes_on || !ends[state];
  }
  if (!goes_on) mdp.absorbing.clear();
  std::ranges::replace_if(mdp.next, [&](int next) { return ends[next]; }, mdp.end());
  return mdp;
}

}  // namespace qflip

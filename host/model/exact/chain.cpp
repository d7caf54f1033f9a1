// The chain's graph. Its numbers are in chain_values.cpp and chain_visits.cpp.
#include "host/model/exact/chain.hpp"

#include <algorithm>
#include <numeric>
#include <ranges>
#include <utility>

namespace qflip {

Chain::Chain(const Mdp& mdp, const Policy& policy, bool every_state)
    : gamma_(mdp.gamma), on_track_(mdp.track), states_{mdp.restart()} {
  constexpr int unseen = -2;
  std::vector<int> node_of(mdp.states + 2, unseen);
  node_of[mdp.end()] = ends;
  node_of[mdp.restart()] = 0;
  const auto node_for = [&](int state) {
    if (node_of[state] == unseen) {
      node_of[state] = nodes();
      states_.push_back(state);
    }
    return node_of[state];
  };
  for (int state = 0; every_state && state < mdp.states; ++state) node_for(state);
  for (std::size_t k = 0; k < mdp.starts.size(); ++k)
    edges_.push_back({node_for(mdp.starts[k]), mdp.start_probability(k), 0});
  first_edge_.push_back(static_cast<int>(edges_.size()));

  std::vector<Choice> choices;
  for (int node = 1; node < nodes(); ++node) {
    choices.clear();
    policy(states_[node], choices);
    if (choices.empty()) edges_.push_back({ends, 1, 0});
    for (const Choice& choice : choices) {
      mdp.for_each_outcome(choice.pair, [&](double chance, int next, double cost) {
        // A track's actions share their slip, and often a crash, so look a little way back for the same edge.
        const Edge edge{node_for(next), choice.probability * chance, cost};
        const auto recent = edges_.begin() + std::max<Int64>(first_edge_.back(), std::ssize(edges_) - track_actions);
        const auto same =
            std::find_if(recent, edges_.end(), [&](const Edge& old) { return old.to == edge.to && old.cost == cost; });
        if (same == edges_.end()) return edges_.push_back(edge);
        same->probability += edge.probability;
      });
    }
    first_edge_.push_back(static_cast<int>(edges_.size()));
  }
  index_predecessors();
  can_end_ = ancestors_of([this](int node) { return std::ranges::count(edges(node), ends, &Edge::to) > 0; });
}

void Chain::index_predecessors() {
  first_predecessor_.assign(nodes() + 1, 0);
  for (const Edge& edge : edges_) {
    if (edge.to != ends) ++first_predecessor_[edge.to];
  }
  std::partial_sum(first_predecessor_.begin(), first_predecessor_.end(), first_predecessor_.begin());
  predecessors_.resize(first_predecessor_.back());
  for (int node = 0; node < nodes(); ++node) {
    for (const Edge& edge : edges(node)) {
      if (edge.to != ends) predecessors_[--first_predecessor_[edge.to]] = node;
    }
  }
}

void Chain::flag_ancestors(std::vector<int> targets, Flags& flags) const {
  for (const int node : targets) flags[node] = 1;
  while (!targets.empty()) {
    const int node = targets.back();
    targets.pop_back();
    for (int k = first_predecessor_[node]; k < first_predecessor_[node + 1]; ++k) {
      if (std::exchange(flags[predecessors_[k]], 1) == 0) targets.push_back(predecessors_[k]);
    }
  }
}

Chain::Flags Chain::ancestors_of(const std::function<bool(int)>& is_target) const {
  std::vector<int> targets;
  for (int node = 0; node < nodes(); ++node) {
    if (is_target(node)) targets.push_back(node);
  }
  Flags flags(nodes());
  flag_ancestors(std::move(targets), flags);
  return flags;
}

bool Chain::surely_ends() const { return std::ranges::count(can_end_, 0) == 0; }

// Flood backward from each node in turn. A flood's root reaches no earlier root, so if it reaches no later one either,
// everything that it reaches leads back to it.
std::vector<int> Chain::closed_class_roots() const {
  std::vector<int> candidates(nodes());
  std::iota(candidates.begin(), candidates.end(), 0);
  for (int pass = 0; pass < 2; ++pass) {
    Flags flooded = can_end_;
    std::vector<int> roots;
    for (const int node : candidates | std::views::reverse) {
      if (flooded[node] != 0) continue;
      roots.push_back(node);
      flag_ancestors({node}, flooded);
    }
    candidates = roots;
  }
  return candidates;
}

}  // namespace qflip

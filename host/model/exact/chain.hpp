// The Markov chain that a policy makes of an MDP, on the states that it can reach, and its exact values and visits.
#pragma once

#include <span>

#include "host/model/exact/policy.hpp"

namespace qflip {

// Node 0 is the draw of a start state, which takes no time. The other nodes are states.
class Chain {
 public:
  struct Edge {
    int to;  // a node, or `ends`
    double probability;
    double cost;
  };
  static constexpr int ends = -1;

  // With `every_state`, state s is node s + 1.
  Chain(const Mdp& mdp, const Policy& policy, bool every_state = false);

  [[nodiscard]] int nodes() const { return static_cast<int>(states_.size()); }
  [[nodiscard]] int state_at(int node) const { return states_[node]; }
  [[nodiscard]] std::span<const Edge> edges(int node) const {
    return {edges_.begin() + first_edge_[node], edges_.begin() + first_edge_[node + 1]};
  }

  [[nodiscard]] bool can_end() const { return can_end_[0] != 0; }
  [[nodiscard]] bool surely_ends() const;

  // By node. Infinite where costs can go on for ever at γ = 1.
  [[nodiscard]] std::vector<double> values() const;

  struct Visits {
    std::vector<double> shares;  // μ, by node
    double episode_length;       // infinite unless the chain surely ends
  };

  // Each node's share of an episode's steps or, if an episode may never end, of the steps in the long run.
  [[nodiscard]] Visits visits() const;

 private:
  using Flags = std::vector<char>;

  void index_predecessors();
  // Flags every node that can reach one of `targets`, without passing through a node that was flagged already.
  void flag_ancestors(std::vector<int> targets, Flags& flags) const;
  [[nodiscard]] Flags ancestors_of(const std::function<bool(int)>& is_target) const;
  [[nodiscard]] std::vector<int> closed_class_roots() const;
  template <class Real>
  [[nodiscard]] std::optional<Visits> visits_in() const;

  double gamma_;
  bool on_track_;
  std::vector<int> states_;
  std::vector<int> first_edge_ = {0};
  std::vector<Edge> edges_;
  std::vector<int> first_predecessor_;
  std::vector<int> predecessors_;
  Flags can_end_;
};

}  // namespace qflip

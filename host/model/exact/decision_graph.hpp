// An MDP as policy iteration sees it: discounting is a chance to end, and a move is an action taken until it leaves.
#pragma once

#include "host/model/exact/endings.hpp"
#include "host/model/exact/steps.hpp"

namespace qflip {

struct DecisionGraph {
  // The states, and the draw of a start state if a step can lead there. Every node has a move.
  std::vector<int> state_at;
  std::vector<int> first_move = {0};

  // By move.
  Steps steps;
  std::vector<double> cost;
  std::vector<int> pair;  // or stop_here

  [[nodiscard]] int nodes() const { return static_cast<int>(state_at.size()); }
  [[nodiscard]] auto moves(int node) const { return std::views::iota(first_move[node], first_move[node + 1]); }
};

// Adds a move that stops where a state `may_stop`. Leaves out the pairs that never leave their state or can lead to a
// `dead` one.
DecisionGraph decision_graph(const Mdp& mdp, const std::vector<bool>& may_stop, const std::vector<bool>& dead);

// Puts the nodes in an order in which values can flow from first to last, whatever the ids were. Returns a move for
// each node: a policy that heads for the best ends and rewards, and surely ends.
std::vector<int> arrange_for_sweeps(DecisionGraph& graph, bool discounted);

// A step of policy iteration takes a gain only a few nodes upstream. This guesses how far it will go in the end, and
// errs toward too far. Takes V and each move's Q − V, and changes the moves in `policy` that the gain reaches.
void extend_gains(const DecisionGraph& graph, const std::vector<double>& values, std::vector<double> advantages,
                  std::vector<int>& policy);

}  // namespace qflip

// Policy iteration, until Bellman's equation holds to within rounding of each move's own terms. That needs no bound on
// the length of an episode, and no value has a say in another's tolerance.
#pragma once

#include "host/model/exact/decision_graph.hpp"

namespace qflip {

// An action must gain this share of its terms to replace another, and computed values this close tie.
inline constexpr double least_gain = 1e-13;

struct Optimum {
  std::vector<double> values;  // by node
  std::vector<int> moves;      // a policy that has them, and surely ends
  std::vector<bool> ties;      // by move: as good as the policy's, to within the error of the values

  // If set, this node reaches a loop that gains for ever, and the rest is empty.
  std::optional<int> unbounded;
};

// Rearranges the graph.
Optimum iterate_policies(DecisionGraph& graph, bool discounted);

}  // namespace qflip

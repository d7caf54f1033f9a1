// At γ = 1, a state has a finite value only if some policy surely ends, or comes to rest where nothing costs.
#pragma once

#include "host/model/mdp/mdp.hpp"

namespace qflip {

// In a policy given as a pair for each state: stop here, at no cost.
inline constexpr int stop_here = -1;

struct Endings {
  std::vector<bool> can_rest;     // can go on for ever at no cost, which is as good as stopping
  std::vector<bool> dead;         // has no finite value
  std::vector<int> resting_pair;  // how to go on at no cost, where a state can and is not terminal
};

Endings find_endings(const Mdp& mdp);

// Whether every outcome of the pair is its own state.
bool stays_put(const Mdp& mdp, int state, int pair);

}  // namespace qflip

#pragma once

#include <algorithm>

#include "host/model/mdp/environment.hpp"
#include "host/model/mdp/mdp_file.hpp"

namespace qflip::testing {

// Rows of state, action, next, probability, payoff and terminated, separated by spaces.
inline Mdp mdp_of(const std::string& payoff, std::string rows, double gamma) {
  std::ranges::replace(rows, ' ', '\n');
  Mdp mdp = parse_mdp("state,action,next,probability," + payoff + ",terminated\n" + rows, "m.csv");
  mdp.gamma = gamma;
  mdp.starts = {0};
  return mdp;
}

inline Mdp built_in(const std::string& name) { return load_environment({.name = name}); }

}  // namespace qflip::testing

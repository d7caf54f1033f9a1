// What Baird's counterexample brings to `learn` besides its MDP. Each is a default, which its own option replaces.
#pragma once

#include "host/model/exact/policy.hpp"
#include "host/model/features/features.hpp"

namespace qflip {

// Of the environment, and of its features.
inline constexpr const char* baird_name = "baird";

inline bool is_baird(const Mdp& mdp) { return mdp.name == baird_name; }

// V(i) = 2wᵢ + w₇ for i < 6, and V(6) = w₆ + 2w₇. In control each action has a copy.
FeatureTable baird_features(Domain domain);

inline constexpr std::array<double, 8> baird_first_weights = {1, 1, 1, 1, 1, 1, 10, 1};

// These refer to the MDP. The target always moves to the last state, and the behaviour does one time in seven.
Policy baird_target(const Mdp& mdp);
Policy baird_behaviour(const Mdp& mdp);

}  // namespace qflip

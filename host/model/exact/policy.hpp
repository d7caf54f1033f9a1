// Policies, as functions from a state to its choices.
#pragma once

#include <filesystem>
#include <functional>

#include "host/input/matrix.hpp"
#include "host/model/mdp/mdp.hpp"

namespace qflip {

struct Choice {
  int pair;
  double probability;
};

// Fills an empty list. If it stays empty, the episode stops there at no cost.
using Policy = std::function<void(int state, std::vector<Choice>&)>;

// Gives the Q-value of each of a state's pairs in turn.
using QFunction = std::function<void(int state, double* values)>;

// These refer to the MDP, which must outlive them.

// Splits evenly among the actions within `tie_width` of the best.
Policy greedy_policy(const Mdp& mdp, QFunction q, double tie_width);
Policy greedy_policy(const Mdp& mdp, const std::vector<double>& q_by_pair,
                     double tie_width);  // refers to the values too
Policy random_policy(const Mdp& mdp);
Policy with_exploration(const Mdp& mdp, Policy policy, double epsilon);

// One column of actions, a matrix of probabilities, or columns named state, action and optionally probability.
Policy policy_of_table(const Mdp& mdp, const Matrix& table);
Policy read_policy(const Mdp& mdp, const std::filesystem::path& path);

}  // namespace qflip

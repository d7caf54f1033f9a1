// From `--env` and its options to an MDP.
#pragma once

#include "host/model/mdp/mdp.hpp"

namespace qflip {

inline constexpr std::array<std::string_view, 9> built_in_names = {"racetrack", "two-state", "fork",  "boyan", "walk5",
                                                                   "walk19",    "walk1000",  "baird", "cliff"};

struct EnvironmentSettings {
  std::string name;  // a built-in, or a file
  std::optional<double> gamma;
  std::optional<double> slip;
  std::optional<int> max_speed;
  std::optional<std::string> start;  // a list of states, "uniform", or a file of probabilities
};

Mdp load_environment(const EnvironmentSettings& settings);

}  // namespace qflip

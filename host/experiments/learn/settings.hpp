// What `learn` is asked for.
#pragma once

#include "host/model/features/spec.hpp"
#include "kernels/learn/job.hpp"

namespace qflip {

// In the order of Algorithm.
inline constexpr std::array<std::string_view, 9> algorithm_names = {"true-value", "mc", "td",    "residual",  "lstd",
                                                                    "rlstd",      "q",  "sarsa", "residual-q"};

namespace learn_limits {
inline constexpr Range share{0, 1};
inline constexpr Range temperature{1e-100, 1e100};
inline constexpr int least_squares_features = 10'000;
inline constexpr Int64 result_rows = 1'000'000;
inline constexpr double episode_length = 1e7;  // expected, where episodes must run to their end
}  // namespace learn_limits

// The length of a run that has no episodes to count.
inline constexpr Int64 usual_steps = 10'000;

struct LearnSettings {
  Algorithm algorithm = Algorithm::td;
  FeatureSpec features;
  std::optional<std::string> policy;  // optimal (the default), random or a file
  std::optional<double> epsilon;
  std::optional<std::array<double, 3>> temperature;  // start, end and decay; sets Boltzmann exploration
  std::vector<double> alphas;                        // empty: chosen to suit the features
  std::vector<double> lambdas = {0};
  std::optional<double> alpha_decay;
  bool decay_by_episode = false;
  bool average = false;
  bool keeps_tables = false;  // each learner's final weights and visits
  bool iid = false;
  int hidden = 0;
  int replay = 0;
  int replay_size = 10'000;
  double ridge = 1e-8;
  Int64 agents = 1024;
  std::optional<Int64> episodes;
  std::optional<Int64> steps;
  std::optional<Int64> max_episode_steps;
  int points = 25;
  bool log_points = false;
  std::optional<Int64> greedy_agents;
  Uint64 seed = 0;

  // Throws an InputError for a value out of range, or for options that do not go together.
  void check() const;

  [[nodiscard]] bool counts_steps() const { return steps || iid; }
  [[nodiscard]] Int64 length() const { return counts_steps() ? steps.value_or(usual_steps) : episodes.value_or(1000); }
  [[nodiscard]] bool takes_lambda() const;

  // The mean of the iterates does the work of a falling step.
  [[nodiscard]] bool takes_default_decay() const {
    return !is_least_squares(algorithm) && alphas.empty() && !alpha_decay && !average;
  }

  // At most `points` clock readings, ending at length().
  [[nodiscard]] std::vector<Int64> measuring_points() const;
};

}  // namespace qflip

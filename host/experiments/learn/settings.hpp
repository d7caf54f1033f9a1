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

// Calls visit(option, field, range) for each setting that is a number, an optional one or a list. The command line
// reads them by this, and check() checks them by it.
template <class Settings, class Visit>
void for_each_learn_number(Settings& settings, Visit visit) {
  visit("alpha", settings.alphas, Range::above(0, 1e100));
  visit("lambda", settings.lambdas, learn_limits::share);
  visit("epsilon", settings.epsilon, learn_limits::share);
  visit("alpha-decay", settings.alpha_decay, Range::above(0, 1e18));
  visit("hidden", settings.hidden, Range::counts(0, 4096));
  visit("replay", settings.replay, Range::counts(0, 10'000));
  visit("replay-size", settings.replay_size, Range::counts(1, 1e8));
  visit("ridge", settings.ridge, Range{1e-14, 1e14});
  visit("agents", settings.agents, Range::counts(1, 1e9));
  visit("greedy-agents", settings.greedy_agents, Range::counts(0, 1e9));
  visit("episodes", settings.episodes, Range::counts(1, 1e12));
  visit("steps", settings.steps, Range::counts(1, 1e12));
  visit("max-episode-steps", settings.max_episode_steps, Range::counts(1, 1e12));
  visit("points", settings.points, Range::counts(1, 100'000));
}

}  // namespace qflip

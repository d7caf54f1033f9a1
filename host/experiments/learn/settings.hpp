// What `learn` is asked for.
#pragma once

#include "host/model/features/spec.hpp"
#include "kernels/learn/job.hpp"

namespace qflip {

namespace learn_limits {
inline constexpr Range share{0, 1};
inline constexpr Range decay = Range::above(0, 1e18);
inline constexpr Range temperature{1e-100, 1e100};
inline constexpr int least_squares_features = 10'000;
inline constexpr int batch_features = 2'000;  // a batch rule solves for them hundreds of times
inline constexpr Int64 result_rows = 1'000'000;
inline constexpr double episode_length = 1e7;  // expected, where episodes must run to their end
}  // namespace learn_limits

// The length of a run that has no episodes to count.
inline constexpr Int64 usual_steps = 10'000;

inline constexpr int usual_n_step = 4;

// How the states or pairs that μ visits count in a reported error.
enum class ErrorWeighting : std::uint8_t { visits, uniform };

// What ranks the settings: the last point, or each learner's mean over the points.
enum class Criterion : std::uint8_t { final, mean };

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
  std::optional<std::string> behaviour;  // optimal, random or a file; by default the evaluated policy acts
  std::optional<double> behaviour_epsilon;
  std::optional<std::string> init;   // a number, or a file with one for each feature
  std::vector<double> alpha_decays;  // several, in place of alpha_decay
  std::vector<double> etas;          // empty: 1
  std::vector<double> n_steps;       // empty: usual_n_step
  std::optional<Int64> target_period;
  std::optional<int> batch_size;
  std::optional<Int64> batch_period;
  std::optional<int> batch_iterations;
  ErrorWeighting error_weighting = ErrorWeighting::visits;
  Criterion criterion = Criterion::final;
  bool measures_rmspbe = false;
  bool weight_curves = false;  // the mean weights at every point, and those of the expected update
  Int64 paired_agents = 0;     // the first this many agents' own scores are kept
  Precision precision = Precision::float64;

  // Throws an InputError for a value out of range, or for options that do not go together.
  void check() const;

  [[nodiscard]] bool counts_steps() const { return steps || iid; }
  [[nodiscard]] Int64 length() const { return counts_steps() ? steps.value_or(usual_steps) : episodes.value_or(1000); }
  [[nodiscard]] bool rule_has(Trait trait) const { return has_trait(algorithm, trait); }

  // The mean of the iterates does the work of a falling step.
  [[nodiscard]] bool takes_default_decay() const {
    return rule_has(Trait::step_size) && alphas.empty() && decays().empty() && !average;
  }

  // Those that were asked for, in either field.
  [[nodiscard]] std::vector<double> decays() const { return alpha_decay ? std::vector{*alpha_decay} : alpha_decays; }

  // How many settings the lists make.
  [[nodiscard]] double combinations() const;

  // At most `points` clock readings, ending at length().
  [[nodiscard]] std::vector<Int64> measuring_points() const;
};

// Throws an InputError if results.csv would be too long.
void require_room_for_results(double settings, int points);

// As it was typed or, for one of a list, with its own parameters.
std::string feature_label(const FeatureSpec& spec);

// Such as "td, mc and q".
std::string rules_with(Trait trait);

// In the order of Algorithm.
std::vector<std::string> rule_names();

}  // namespace qflip

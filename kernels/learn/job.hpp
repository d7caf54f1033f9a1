// What a learning engine is asked, and what it answers. Costs are minimised; the host negates rewards.
#pragma once

#include <array>
#include <functional>
#include <span>
#include <vector>

#include "kernels/aligned_vector.hpp"
#include "kernels/tally.hpp"

namespace qflip {

enum class Algorithm : std::uint8_t { true_value, mc, td, residual, lstd, rlstd, q, sarsa, residual_q };

QFLIP_HOST_DEVICE bool learns_control(Algorithm algorithm) { return algorithm >= Algorithm::q; }

QFLIP_HOST_DEVICE bool is_least_squares(Algorithm algorithm) {
  return algorithm == Algorithm::lstd || algorithm == Algorithm::rlstd;
}

// One column of Walker's alias table: a random word picks the column, and then one of its two outcomes.
struct AliasSlot {
  Uint32 threshold;  // outcome 0 is taken below this
  std::array<int, 2> next;
  std::array<double, 2> cost;

  bool operator==(const AliasSlot&) const = default;
};

// A distribution over (next, cost). An outcome that is by far the likeliest is tested for first, because a processor
// then guesses it and runs ahead. The rest are in an alias table.
struct Outcomes {
  Uint32 usual_below = 0;
  int usual_next = 0;
  double usual_cost = 0;
  int first_slot = 0;
  int slots = 0;
};

// A row of outcomes for each state under a policy, or for each pair.
// Next state `states` ends the episode, and `states + 1` stands for a fresh draw from the start distribution.
struct Dynamics {
  int states = 0;
  std::vector<int> starts;     // equally likely, unless there is a start_row
  int start_row = -1;          // the distribution of an episode's first state. Nothing restarts within an episode then
  int most_actions = 0;        // for control: of any one state
  bool skips_actions = false;  // for control: some state's actions are not 0, 1, 2…
  int iid_row = 0;             // μ, if transitions are sampled independently
  std::vector<Outcomes> rows;
  std::vector<AliasSlot> slots;
  std::vector<int> first_pair;  // for control: each state's pairs
  std::vector<int> action;      // for control: each pair's action
};

enum class FeatureKind : std::uint8_t { tabular, sparse, dense };

// Dense rows are padded with zeros to a multiple of this.
inline constexpr int feature_padding = 8;

struct FeatureTable {
  FeatureKind kind = FeatureKind::tabular;
  int rows = 0;
  int columns = 0;
  int copies = 0;                      // if not 0, rows are states, and each of this many actions has its own weights
  std::vector<int> first_entry = {0};  // sparse only
  std::vector<int> column;             // sparse only
  AlignedVector<double> values;

  [[nodiscard]] int stride() const { return kind == FeatureKind::dense ? round_up(columns, feature_padding) : columns; }
  [[nodiscard]] int blocks() const { return larger(copies, 1); }
};

// Where a value is read: a row of features, and which copy of the weights.
struct Site {
  int row;
  int block = 0;
};

// A learner's squared error is floor + Σ weight·(value − truth)² over the probes.
struct Probe {
  Site site;
  double weight;
  double truth;
};

struct LearnerSetting {
  double alpha = 0;
  double lambda = 0;
  int fixed_point = -1;  // which row of LearnJob::fixed_points, if any
};

// What all the learners of a job do alike.
struct LearnerRules {
  Uint64 seed = 0;
  double gamma = 1;
  double epsilon = 0;
  bool boltzmann = false;
  double start_temperature = 1;
  double end_temperature = 1;
  double temperature_decay = 1;
  double alpha_decay = 0;          // τ; 0 keeps the step constant
  bool decays_by_episode = false;  // and not by step or, in a table, by an entry's visits
  bool counts_visits = false;      // of a table's entries
  bool average = false;
  bool iid = false;
  bool counts_steps = false;  // the clock runs in steps, not episodes
  Int64 max_episode_steps = INT64_MAX;
  int replay = 0;
  int replay_size = 0;
  int hidden = 0;
  double input_scale = 1;  // of a network's first weights

  // In a table.
  [[nodiscard]] QFLIP_HOST_DEVICE bool decays_by_visit() const { return alpha_decay > 0 && !decays_by_episode; }

  // A random word below this explores.
  [[nodiscard]] QFLIP_HOST_DEVICE Uint64 explore_below() const { return static_cast<Int64>(epsilon * 0x1p32); }
};

struct LearnJob {
  Algorithm algorithm = Algorithm::td;
  LearnerRules rules;
  std::vector<LearnerSetting> settings;
  Int64 agents = 1;
  std::vector<Int64> points;  // ascending clock readings at which errors are measured
  Dynamics dynamics;
  FeatureTable features;
  std::vector<double> true_values;  // by state, for Algorithm::true_value
  std::vector<double> ridge;        // by feature, for LSTD
  std::vector<Probe> probes;
  std::vector<double> fixed_points;  // rows of values at the probes
  double sq_error_floor = 0;
  double divergence_limit = INFINITY;  // of the error
  double episode_length = 1;           // expected, or infinite; only the length of a launch depends on it
};

// The most learners that an engine holds at once, and the memory that takes.
struct WavePlan {
  int settings = 1;
  int agents = 1;
  Int64 bytes = 0;
};

// Some agents of some settings. An agent meets the same random numbers under every setting.
struct Wave {
  int first_setting;
  int settings;
  Int64 first_agent;
  int agents;

  [[nodiscard]] QFLIP_HOST_DEVICE int learners() const { return settings * agents; }
  [[nodiscard]] QFLIP_HOST_DEVICE int setting_of(int learner) const { return first_setting + learner / agents; }
  [[nodiscard]] QFLIP_HOST_DEVICE Int64 agent_of(int learner) const { return first_agent + learner % agents; }
};

// Learners that have diverged are in none of these.
struct PointTally {
  RunningVariance rmse;
  RunningVariance distance;      // to the fixed point, in the Σ-norm
  RunningVariance episode_cost;  // each learner's mean since the last point

  PointTally& operator+=(const PointTally& other) {
    rmse += other.rmse;
    distance += other.distance;
    episode_cost += other.episode_cost;
    return *this;
  }

  void transfer(auto& archive) { archive("rmse", rmse)("distance", distance)("episode_cost", episode_cost); }
};

struct WaveTallies {
  std::vector<PointTally> points;        // by point, then setting
  std::vector<RunningVariance> weights;  // final; by setting, then parameter
};

struct LearnerSnapshot {
  int setting;
  Int64 agent;
  std::vector<double> weights;
  std::vector<double> visits;  // by entry, at the last point, if they are counted
};

struct WaveObserver {
  std::function<void()> between_launches = [] {};  // may throw, to stop the wave
  std::function<void(int)> after_point = [](int) {};
  // At a point, `watch` sees, a group at a time, each learner that has not diverged and whose agent is below
  // watched_agents(point).
  std::function<Int64(int)> watched_agents = [](int) { return 0; };
  std::function<void(int, const std::vector<LearnerSnapshot>&)> watch;
};

class LearnEngine {
 public:
  virtual ~LearnEngine() = default;
  virtual WaveTallies run(Wave wave, const WaveObserver& observer) = 0;
};

// A learner's parameters are `rows` rows of `width`: threads share a row, and traces track whole rows.
struct ParameterShape {
  int rows;
  int width;

  explicit ParameterShape(const LearnJob& job) {
    const FeatureTable& features = job.features;
    if (job.rules.hidden > 0) {
      rows = features.columns + 3;  // then the hidden biases, the output weights and the output bias
      width = job.rules.hidden;
    } else {
      width = features.kind == FeatureKind::dense ? features.stride() : 1;
      rows = features.blocks() * features.stride() / width;
    }
  }

  [[nodiscard]] QFLIP_HOST_DEVICE int size() const { return rows * width; }
};

}  // namespace qflip

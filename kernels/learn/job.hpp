// What a learning engine is asked, and what it answers. Costs are minimised; the host negates rewards.
#pragma once

#include <array>
#include <functional>
#include <span>
#include <vector>

#include "kernels/feature_table.hpp"
#include "kernels/fits/job.hpp"
#include "kernels/learn/rules/list.hpp"
#include "kernels/tally.hpp"

namespace qflip {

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
// When another policy acts than the one evaluated, row behaviour_row + state draws the behaviour's action: its
// outcome's `next` is the row to draw the transition from, and its `cost` is ρ = π(a|s)/b(a|s). Next state `states`
// ends the episode, and `states + 1` stands for a fresh draw from the start distribution.
struct Dynamics {
  int states = 0;
  std::vector<int> starts;     // equally likely, unless there is a start_row
  int start_row = -1;          // the distribution of an episode's first state. Nothing restarts within an episode then
  int behaviour_row = -1;      // for evaluation off the policy
  int most_actions = 0;        // for control: of any one state
  bool skips_actions = false;  // for control: some state's actions are not 0, 1, 2…
  int iid_row = 0;             // μ, if transitions are sampled independently
  std::vector<Outcomes> rows;
  std::vector<AliasSlot> slots;
  std::vector<int> first_pair;  // for control: each state's pairs
  std::vector<int> action;      // for control: each pair's action
};

struct LearnerSetting {
  double alpha = 0;
  double lambda = 0;
  double alpha_decay = 0;  // τ, in a step of α·τ/(τ + age); 0 keeps the step constant
  double eta = 1;          // the second weights' step, over α
  int n_step = 1;
  int fixed_point = -1;  // which row of LearnJob::fixed_points, if any
};

// Mixed is float32 with compensated weights. It allows an engine to use that, and does not oblige it to.
enum class Precision : std::uint8_t { float64, mixed };

// What all the learners of a job do alike.
struct LearnerRules {
  Uint64 seed = 0;
  double gamma = 1;
  double epsilon = 0;
  bool boltzmann = false;
  double start_temperature = 1;
  double end_temperature = 1;
  double temperature_decay = 1;
  bool decays_by_episode = false;  // and not by step or, in a table, by an entry's visits
  bool counts_visits = false;      // of a table's entries; a step that decays by them needs this
  bool average = false;
  bool iid = false;
  bool counts_steps = false;  // the clock runs in steps, not episodes
  Int64 max_episode_steps = INT64_MAX;
  int replay = 0;            // stored transitions that follow each new one
  int replay_size = 0;       // how many of the latest transitions are stored, for replay or for a batch rule
  Int64 target_period = 0;   // steps between copies to the target network; 0 for no such network
  Int64 batch_period = 0;    // a batch rule refits whenever the clock reads a multiple of this, and at the last point
  int batch_iterations = 0;  // the most policy or value iterations in one refit
  int hidden = 0;
  double input_scale = 1;  // of a network's first weights
  Precision precision = Precision::float64;

  // A random word below this explores.
  [[nodiscard]] QFLIP_HOST_DEVICE Uint64 explore_below() const { return static_cast<Int64>(epsilon * 0x1p32); }
};

// The mean square projected Bellman error, as ‖M·w − target‖². M is stored by rows, and its columns are features,
// ascending in a row.
struct BellmanError {
  std::vector<int> first_entry = {0};
  std::vector<int> column;
  std::vector<double> values;
  std::vector<double> target;  // by row
  Int64 agents = 0;            // only the first this many are measured
};

// A learner's random numbers depend on the seed and its agent's index alone, so all jobs and settings have them in
// common.
struct LearnJob {
  Algorithm algorithm = Algorithm::td;
  LearnerRules rules;
  std::vector<LearnerSetting> settings;
  Int64 agents = 1;
  std::vector<Int64> points;  // ascending clock readings at which errors are measured; the first may be 0
  Dynamics dynamics;
  FeatureTable features;
  std::vector<double> first_weights;  // a padded block for each copy; empty for zeros, for LSTD and for a network
  std::vector<double> true_values;    // by state, for regression on them
  std::vector<double> ridge;          // by column of the features, for least squares
  BellmanError bellman_error;
  std::vector<Probe> probes;
  std::vector<double> fixed_points;  // rows of values at the probes
  double sq_error_floor = 0;
  double divergence_limit = INFINITY;  // of the error
  double episode_length = 1;           // expected, or infinite; only the length of a launch depends on it
  FitDynamics policy_dynamics;  // unless it is empty, a GPU evaluates greedy policies, of up to 64 actions a state
};

// The most learners that an engine holds at once, and the memory that takes.
struct WavePlan {
  int settings = 1;
  int agents = 1;
  Int64 bytes = 0;
  bool gains_from_mixed = false;  // the job asks for float64, which is slow here, and could do without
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
  RunningVariance rmspbe;
  RunningVariance rmse_run;          // each learner's mean over the points so far, leaving out a point at 0
  RunningVariance episode_cost_run;  // the same, over the points by which it had finished another episode

  PointTally& operator+=(const PointTally& other) {
    rmse += other.rmse;
    distance += other.distance;
    episode_cost += other.episode_cost;
    rmspbe += other.rmspbe;
    rmse_run += other.rmse_run;
    episode_cost_run += other.episode_cost_run;
    return *this;
  }

  void transfer(auto& archive) {
    archive("rmse", rmse)("distance", distance)("episode_cost", episode_cost)("rmspbe", rmspbe);
    archive("rmse_run", rmse_run)("episode_cost_run", episode_cost_run);
  }
};

// One learner's results, for comparing settings agent by agent. NaN if it has diverged, or has no such result.
struct LearnerScore {
  double final_rmse;
  double mean_rmse;
  double final_episode_cost;
  double mean_episode_cost;
};

struct WaveTallies {
  std::vector<PointTally> points;        // by point, then setting
  std::vector<RunningVariance> weights;  // final; by setting, then parameter
  std::vector<LearnerScore> scores;      // by setting, then agent
  std::vector<RunningVariance> values;   // of a network, finally; by setting, then probe
};

struct LearnerSnapshot {
  int setting;
  Int64 agent;
  std::vector<double> weights;
  std::vector<double> visits;  // by entry, at the last point, if they are counted
};

struct GreedyPolicy {
  int point;
  int setting;
  Int64 agent;
  PolicyOutcome outcome;
  std::vector<Uint64>
      actions;  // in place of the outcome, if the engine gave up: by state, a bit for each greedy action
};

struct WaveObserver {
  std::function<void()> between_launches = [] {};  // may throw, to stop the wave
  std::function<void(int)> after_point = [](int) {};
  // At a point, `watch` sees, a group at a time, each learner that has not diverged and whose agent is below
  // watched_agents(point).
  std::function<Int64(int)> watched_agents = [](int) { return 0; };
  std::function<void(int, const std::vector<LearnerSnapshot>&)> watch;
  // Likewise, from an engine that evaluates greedy policies. They come in order, but perhaps some points later.
  std::function<Int64(int)> judged_agents = [](int) { return 0; };
  std::function<void(const std::vector<GreedyPolicy>&)> judge;
};

class LearnEngine {
 public:
  virtual ~LearnEngine() = default;
  virtual WaveTallies run(Wave wave, const WaveObserver& observer) = 0;
  [[nodiscard]] virtual bool evaluates_greedy() const { return false; }
};

// A learner's parameters are `rows` rows of `width`: threads share a row, and traces track whole rows.
struct ParameterShape {
  int rows;
  int width;

  explicit ParameterShape(const LearnJob& job) {
    const FeatureTable& features = job.features;
    if (job.rules.hidden > 0) {
      // After a row for each input come the hidden biases, and for each copy its output weights and its output bias.
      rows = features.columns + 1 + 2 * features.blocks();
      width = job.rules.hidden;
    } else {
      width = features.kind == FeatureKind::dense ? features.stride() : 1;
      rows = features.blocks() * features.stride() / width;
    }
  }

  [[nodiscard]] QFLIP_HOST_DEVICE int size() const { return rows * width; }
};

}  // namespace qflip

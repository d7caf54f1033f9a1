// Runs a problem's learners, wave by wave.
#pragma once

#include "host/experiments/learn/problem.hpp"
#include "host/runs/executor.hpp"
#include "host/runs/job_size.hpp"

namespace qflip {

struct GreedyTally {
  Int64 evaluated = 0;
  Int64 may_not_finish = 0;
  RunningVariance value;  // of the policies whose value is finite

  GreedyTally& operator+=(const GreedyTally& other) {
    evaluated += other.evaluated;
    may_not_finish += other.may_not_finish;
    value += other.value;
    return *this;
  }

  void transfer(auto& archive) { archive("evaluated", evaluated)("may_not_finish", may_not_finish)("value", value); }
};

struct LearnedTable {
  std::vector<double> weights;
  std::vector<double> visits;

  void transfer(auto& archive) { archive("weights", weights)("visits", visits); }
};

// One agent's final results as costs, under the run's criterion. NaN where it has none.
struct AgentScore {
  Int64 agent = 0;
  double rmse = NAN;
  double episode_cost = NAN;
  double greedy_value = NAN;

  void transfer(auto& archive) {
    archive("agent", agent)("rmse", rmse)("episode_cost", episode_cost)("greedy_value", greedy_value);
  }
};

struct SettingResult {
  Int64 agents = 0;
  std::vector<PointTally> points;
  std::vector<GreedyTally> greedy;             // by point, for control
  std::vector<RunningVariance> weights;        // as the engine lays them out, and as costs
  std::vector<LearnedTable> tables;            // if they are kept: of the learners that have not diverged, in order
  std::vector<AgentScore> scores;              // of the first paired_agents, in order
  std::vector<RunningVariance> weight_curves;  // if they are asked for: `weights`, by point
  std::vector<RunningVariance> values;         // a network's final ones, by target
  RunningVariance start;                       // a network's first error

  // Floating-point moments, so the order matters to the last bits.
  void append(SettingResult later);
  void transfer(auto& archive) {
    archive("agents", agents)("points", points)("greedy", greedy)("weights", weights)("tables", tables);
    archive("scores", scores)("weight_curves", weight_curves)("values", values)("start", start);
  }
};

// Refers to the problem and to the weights.
Policy greedy_policy_of(const LearnProblem& problem, std::span<const double> weights);

JobSize learning_size(const LearnJob& job);

class Learning {
 public:
  // Refers to the problem. Throws an InputError if one learner does not fit in memory.
  Learning(const LearnProblem& problem, const Executor& executor);

  // By setting. If it is cut short, settings have fewer agents, or none.
  [[nodiscard]] std::vector<SettingResult> run() const;
  [[nodiscard]] Forecast forecast() const;

  // Whether Precision::mixed should be much faster on this device.
  [[nodiscard]] bool gains_from_mixed() const { return gains_from_mixed_; }

 private:
  const LearnProblem& problem_;
  Executor executor_;
  bool gains_from_mixed_ = false;
};

}  // namespace qflip

#include "host/checks/doctor/learn_reference.hpp"

#include <algorithm>
#include <numeric>

#include "host/checks/doctor/check.hpp"
#include "host/checks/doctor/learn_textbook.hpp"

namespace qflip {
namespace textbook {
namespace {

Method method_of(Algorithm algorithm) {
  Methods methods = evaluation_methods();
  methods.merge(control_methods());
  methods.merge(least_squares_methods());
  verify(methods.contains(algorithm), "{} has no reference", rule_info(algorithm).name);
  return methods.at(algorithm);
}

// NaN if there are none.
double mean_of(const std::vector<double>& values) {
  return values.empty() ? NAN : std::reduce(values.begin(), values.end()) / static_cast<double>(values.size());
}

class Lifetime {
 public:
  Lifetime(const LearnJob& job, int setting, Int64 index)
      : job_(job), method_(method_of(job.algorithm)), agent_(job, setting, index), weight_sum_(agent_.h) {}

  ReferenceLearner run() {
    std::vector<double> errors;
    std::vector<double> costs;
    for (const Int64 point : job_.points) {
      episode_costs_.clear();
      while (clock() < point) take_step();
      measure();
      if (point > 0) errors.push_back(result_.score.final_rmse);
      result_.score.final_episode_cost = mean_of(episode_costs_);
      if (!episode_costs_.empty()) costs.push_back(result_.score.final_episode_cost);
    }
    result_.score.mean_rmse = mean_of(errors);
    result_.score.mean_episode_cost = mean_of(costs);
    return result_;
  }

 private:
  [[nodiscard]] Int64 clock() const { return job_.rules.counts_steps ? agent_.steps : agent_.episodes; }

  [[nodiscard]] Move next_move() const {
    const bool starts = agent_.episode.empty();
    const int state =
        starts ? agent_.world.first_state(job_.rules.iid, agent_.random[agent_.steps]) : agent_.episode.back().next;
    const RandomBlock bits = agent_.random[agent_.steps + 1];
    const bool controls = learns_control(job_.algorithm);
    int pair = starts ? -1 : agent_.next_pair;
    if (controls && pair < 0)
      pair = agent_.world.first_pair[state] +
             agent_.choose_action(agent_.action_values(method_.estimate(agent_), state), bits);
    Move move = agent_.draw(state, pair, bits);
    move.is_last = move.ends || std::ssize(agent_.episode) + 1 == job_.rules.max_episode_steps;
    move.alphas = agent_.step_sizes();
    move.next_seen = controls ? NAN : agent_.evaluate_next(move).value;
    return move;
  }

  void take_step() {
    const LearnerRules& rules = job_.rules;
    const Int64 before = clock();
    const Move move = next_move();
    if (agent_.episode.empty()) {
      agent_.z.setZero();
      agent_.at_episode_start = agent_.w;
    }
    agent_.episode.push_back(move);
    if (rules.replay_size > 0) agent_.history.push_back(move);
    method_.learn(agent_, move);
    if (job_.features.kind == FeatureKind::tabular) agent_.visits[move.site.row] += 1;
    replay();
    weight_sum_ += agent_.w;
    ++agent_.steps;
    if (rules.target_period > 0 && agent_.steps % rules.target_period == 0) agent_.other = agent_.w;
    if (move.is_last) finish_episode();
    if (method_.refit != nullptr && clock() > before &&
        (clock() % rules.batch_period == 0 || clock() == job_.points.back()))
      method_.refit(agent_);
  }

  // A slot holds the latest of the steps that fall on it.
  void replay() {
    const RandomStream stream(job_.rules.seed, Purpose::replay, agent_.index);
    const Int64 size = job_.rules.replay_size;
    for (int k = 0; k < job_.rules.replay; ++k) {
      const Uint32 word = stream[agent_.steps * divide_up(job_.rules.replay, 4) + k / 4][k % 4];
      const int slot = pick_below(static_cast<int>(std::min(agent_.steps + 1, size)), word);
      method_.learn(agent_, agent_.history[slot + (agent_.steps - slot) / size * size]);
    }
  }

  // Only control reports what its episodes cost.
  void finish_episode() {
    double cost = 0;
    for (auto move = agent_.episode.rbegin(); move != agent_.episode.rend(); ++move)
      cost = move->cost + agent_.gamma * cost;
    episode_costs_.push_back(learns_control(job_.algorithm) ? cost : 0);
    agent_.episode.clear();
    ++agent_.episodes;
  }

  void measure() {
    const bool averages = job_.rules.average && agent_.steps > 0;
    const Vector weights =
        averages ? Vector(weight_sum_ / static_cast<double>(agent_.steps)) : method_.estimate(agent_);
    result_.weights.assign(weights.begin(), weights.end());
    result_.values.clear();
    double sq_error = job_.sq_error_floor;
    for (const Probe& probe : job_.probes)
      sq_error +=
          probe.weight * square(result_.values.emplace_back(agent_.evaluate(weights, probe.site).value) - probe.truth);
    result_.score.final_rmse = std::sqrt(sq_error);

    const BellmanError& form = job_.bellman_error;
    if (agent_.index >= form.agents) return;
    Vector residuals = -Eigen::Map<const Vector>(form.target.data(), std::ssize(form.target));
    for (int row = 0; row < residuals.size(); ++row) {
      for (int k = form.first_entry[row]; k < form.first_entry[row + 1]; ++k)
        residuals[row] += form.values[k] * weights[form.column[k]];
    }
    result_.rmspbe = residuals.norm();
  }

  const LearnJob& job_;
  Method method_;
  Agent agent_;
  Vector weight_sum_;
  std::vector<double> episode_costs_;  // since the last point
  ReferenceLearner result_;
};

}  // namespace
}  // namespace textbook

ReferenceLearner reference_learner(const LearnJob& job, int setting, Int64 agent) {
  return textbook::Lifetime(job, setting, agent).run();
}

double reference_greedy_value(const LearnJob& job, const std::vector<double>& weights) {
  const textbook::Agent agent(job, 0, 0);
  const FitDynamics& dynamics = job.policy_dynamics;
  const int states = job.dynamics.states;
  std::vector<double> chances;  // by pair
  for (int state = 0; state < states; ++state) {
    const textbook::Vector own = textbook::greedy_policy(
        agent.action_values(Eigen::Map<const textbook::Vector>(weights.data(), std::ssize(weights)), state));
    chances.insert(chances.end(), own.begin(), own.end());
  }
  std::vector<double> values(states + 2);  // then of the end, and of a new start
  for (int sweep = 0; sweep < 300; ++sweep) {
    std::vector<double> next(values.size());
    for (int state = 0; state < states; ++state) {
      for (int pair = job.dynamics.first_pair[state]; pair < job.dynamics.first_pair[state + 1]; ++pair) {
        if (chances[pair] == 0) continue;
        next[state] += chances[pair] * dynamics.costs[pair];
        for (int k = dynamics.first_outcome[pair]; k < dynamics.first_outcome[pair + 1]; ++k)
          next[state] +=
              chances[pair] * dynamics.gamma * dynamics.outcomes[k].probability * values[dynamics.outcomes[k].next];
      }
    }
    for (std::size_t k = 0; k < dynamics.starts.size(); ++k)
      next.back() += dynamics.start_probabilities[k] * next[dynamics.starts[k]];
    values = next;
  }
  return values.back();
}

}  // namespace qflip

// A learner as a textbook writes one: dense vectors, stored episodes, and no short cuts. It shares only the random
// numbers with the kernels, and the way in which they pick outcomes.
#pragma once

#include <Eigen/Core>
#include <map>

#include "kernels/learn/world.hpp"

namespace qflip::textbook {

using Vector = Eigen::VectorXd;

struct Evaluation {
  double value;
  Vector gradient;
};

struct Move {
  int state;
  Site site;  // the state, or in control the pair
  int next;
  double cost;
  double rho;
  bool ends;
  bool is_last;      // the episode ends, or is cut
  Vector alphas;     // each weight's step size at the time
  double next_seen;  // in evaluation, the next state's value at the time
};

struct Agent {
  Agent(const LearnJob& learn_job, int setting_index, Int64 agent_index);

  const LearnJob& job;
  const LearnerRules& rules;
  const LearnerSetting& setting;
  Int64 index;
  World world;
  RandomStream random;
  double gamma;

  Vector w;
  Vector h;                 // second weights, which start at zero
  Vector other;             // second weights, which start as w does
  Vector z;                 // the trace
  Vector at_episode_start;  // w
  Vector visits;
  Eigen::MatrixXd matrix;  // of least squares
  std::vector<Move> history;
  std::vector<Move> episode;  // so far, with the latest move
  Int64 steps = 0;
  Int64 episodes = 0;
  int next_pair = -1;  // if it is chosen already

  [[nodiscard]] Evaluation evaluate(const Vector& weights, Site site) const;
  [[nodiscard]] Evaluation evaluate_next(const Move& move) const;  // by w; zero at the end
  [[nodiscard]] Vector step_sizes() const;
  [[nodiscard]] double step_size_at(const Move& move) const;
  [[nodiscard]] Move draw(int state, int pair, const RandomBlock& bits) const;  // `pair` is −1 in evaluation

  // In control. A policy gives each of a state's actions a probability.
  [[nodiscard]] Site pair_site(int state, int action) const;
  [[nodiscard]] Vector action_values(const Vector& weights, int state) const;
  [[nodiscard]] Vector exploring_policy(const Vector& q) const;
  [[nodiscard]] int choose_action(const Vector& q, const RandomBlock& bits) const;
};

Vector greedy_policy(const Vector& q);
int greedy_action(const Vector& q, Uint32 word);

struct Method {
  void (*learn)(Agent&, const Move&);
  Vector (*estimate)(const Agent&) = [](const Agent& agent) { return agent.w; };  // to measure, and to act on
  void (*refit)(Agent&) = nullptr;
};

// By family.
using Methods = std::map<Algorithm, Method>;
Methods evaluation_methods();
Methods control_methods();
Methods least_squares_methods();

}  // namespace qflip::textbook

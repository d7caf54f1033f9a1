// The textbook's rules that solve linear equations.
#include <Eigen/QR>
#include <algorithm>

#include "host/checks/doctor/learn_textbook.hpp"

namespace qflip::textbook {
namespace {

// Of (A + ridge)·w = b. Where A has an empty row, as for a feature that was never seen, the weight is exactly zero.
Vector solve_with_ridge(const Agent& agent, const Eigen::MatrixXd& a, const Vector& b) {
  Eigen::MatrixXd ridged = a;
  for (int i = 0; i < b.size(); ++i) {
    const int column = i % agent.job.features.stride();
    ridged(i, i) += column < agent.job.features.columns ? agent.job.ridge[column] : 1;
  }
  Vector solution = ridged.colPivHouseholderQr().solve(b);
  for (int i = 0; i < b.size(); ++i) solution[i] = a.row(i).isZero(0) ? 0 : solution[i];
  return solution;
}

// h holds b.
void add_to_sums(Agent& agent, const Move& move) {
  if (agent.steps == 0) agent.matrix.setZero(agent.w.size(), agent.w.size());
  const Vector x = agent.evaluate(agent.w, move.site).gradient;
  agent.z = move.rho * (agent.gamma * agent.setting.lambda * agent.z + x);
  agent.matrix += agent.z * (x - agent.gamma * agent.evaluate_next(move).gradient).transpose();
  agent.h += agent.z * move.cost;
}

Vector solve_sums(const Agent& agent) {
  return agent.steps == 0 ? agent.w : solve_with_ridge(agent, agent.matrix, agent.h);
}

void refit_batch(Agent& agent, bool evaluates_policy) {
  const auto batch =
      std::span(agent.history).last(std::min<std::size_t>(agent.history.size(), agent.rules.replay_size));
  for (int iteration = 0; iteration < agent.rules.batch_iterations; ++iteration) {
    Eigen::MatrixXd a = Eigen::MatrixXd::Zero(agent.w.size(), agent.w.size());
    Vector b = Vector::Zero(agent.w.size());
    for (const Move& move : batch) {
      const Vector x = agent.evaluate(agent.w, move.site).gradient;
      Vector difference = x;
      double target = move.cost;
      if (!move.ends) {
        const Vector q = agent.action_values(agent.w, move.next);
        const Vector policy = greedy_policy(q);
        for (int action = 0; evaluates_policy && action < q.size(); ++action)
          difference -=
              agent.gamma * policy[action] * agent.evaluate(agent.w, agent.pair_site(move.next, action)).gradient;
        if (!evaluates_policy) target += agent.gamma * q.minCoeff();
      }
      a += x * difference.transpose();
      b += x * target;
    }
    agent.w = solve_with_ridge(agent, a, b);
  }
}

}  // namespace

Methods least_squares_methods() {
  const auto only_store = [](Agent&, const Move&) {};
  return {{Algorithm::lstd, {add_to_sums, solve_sums}},
          {Algorithm::rlstd, {add_to_sums, solve_sums}},
          {Algorithm::lspi, {.learn = only_store, .refit = [](Agent& agent) { refit_batch(agent, true); }}},
          {Algorithm::fitted_q, {.learn = only_store, .refit = [](Agent& agent) { refit_batch(agent, false); }}}};
}

}  // namespace qflip::textbook

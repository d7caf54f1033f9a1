// The textbook's gradient rules for control.
#include "host/checks/doctor/learn_textbook.hpp"

namespace qflip::textbook {
namespace {

void back_up(Agent& agent, Vector& weights, const Move& move, double future) {
  const Evaluation here = agent.evaluate(weights, move.site);
  agent.z = agent.gamma * agent.setting.lambda * agent.z + here.gradient;
  weights += (move.cost + agent.gamma * future - here.value) * agent.step_sizes().cwiseProduct(agent.z);
}

void q_learning(Agent& agent, const Move& move) {
  if (agent.evaluate(agent.w, move.site).value > agent.action_values(agent.w, move.state).minCoeff()) agent.z.setZero();
  const Vector& target = agent.rules.target_period > 0 ? agent.other : agent.w;
  back_up(agent, agent.w, move, move.ends ? 0 : agent.action_values(target, move.next).minCoeff());
}

void sarsa(Agent& agent, const Move& move) {
  if (move.ends) return back_up(agent, agent.w, move, 0);
  const Vector q = agent.action_values(agent.w, move.next);
  const int action = agent.choose_action(q, agent.random[agent.steps + 2]);
  agent.next_pair = agent.world.first_pair[move.next] + action;
  back_up(agent, agent.w, move, q[action]);
}

void expected_sarsa(Agent& agent, const Move& move) {
  if (move.ends) return back_up(agent, agent.w, move, 0);
  const Vector q = agent.action_values(agent.w, move.next);
  back_up(agent, agent.w, move, agent.exploring_policy(q).dot(q));
}

void double_q(Agent& agent, const Move& move) {
  const Uint32 word = agent.random[agent.steps + 1][explore_word];
  Vector& learning = word % 2 == 0 ? agent.w : agent.other;
  const Vector& valuing = word % 2 == 0 ? agent.other : agent.w;
  if (move.ends) return back_up(agent, learning, move, 0);
  const int action = greedy_action(agent.action_values(learning, move.next), spread_evenly(word));
  back_up(agent, learning, move, agent.action_values(valuing, move.next)[action]);
}

void residual_q(Agent& agent, const Move& move) {
  const Evaluation here = agent.evaluate(agent.w, move.site);
  Evaluation next{0, Vector::Zero(agent.w.size())};
  if (!move.ends) {
    const Uint32 word = RandomStream(agent.rules.seed, Purpose::lookahead, agent.index)[agent.steps][0];
    next = agent.evaluate(agent.w,
                          agent.pair_site(move.next, greedy_action(agent.action_values(agent.w, move.next), word)));
  }
  agent.w += (move.cost + agent.gamma * next.value - here.value) *
             move.alphas.cwiseProduct(here.gradient - agent.gamma * next.gradient);
}

}  // namespace

Methods control_methods() {
  return {{Algorithm::q, {q_learning}},
          {Algorithm::sarsa, {sarsa}},
          {Algorithm::expected_sarsa, {expected_sarsa}},
          {Algorithm::double_q, {double_q, [](const Agent& agent) { return Vector((agent.w + agent.other) / 2); }}},
          {Algorithm::residual_q, {residual_q}}};
}

}  // namespace qflip::textbook

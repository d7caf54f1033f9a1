// The textbook's gradient rules for evaluating a policy.
#include "host/checks/doctor/learn_textbook.hpp"

namespace qflip::textbook {
namespace {

void regress(Agent& agent, Site site, double target, const Vector& alphas) {
  const Evaluation here = agent.evaluate(agent.w, site);
  agent.w += (target - here.value) * alphas.cwiseProduct(here.gradient);
}

void true_value(Agent& agent, const Move& move) {
  regress(agent, move.site, agent.job.true_values[move.state], move.alphas);
}

void monte_carlo(Agent& agent, const Move& move) {
  const RandomStream own(agent.rules.seed, Purpose::lookahead, agent.index);
  std::vector<Move> rest = {move};
  while (!rest.back().ends) {
    const RandomBlock bits =
        agent.rules.iid ? own[(agent.steps << 24) + rest.size()] : agent.random[agent.steps + 1 + rest.size()];
    rest.push_back(agent.draw(rest.back().next, -1, bits));
  }
  double sum = 0;
  for (auto later = rest.rbegin(); later != rest.rend(); ++later) sum = later->rho * (later->cost + agent.gamma * sum);
  regress(agent, move.site, sum, move.alphas);
}

struct TdTerms {
  Vector x;
  Vector next_x;
  double delta;

  TdTerms(const Agent& agent, const Move& move) {
    const Evaluation here = agent.evaluate(agent.w, move.site);
    const Evaluation next = agent.evaluate_next(move);
    x = here.gradient;
    next_x = next.gradient;
    delta = move.cost + agent.gamma * next.value - here.value;
  }
};

void emphasised_td(Agent& agent, const Move& move, double emphasis) {
  const TdTerms terms(agent, move);
  agent.z = move.rho * (agent.gamma * agent.setting.lambda * agent.z + emphasis * terms.x);
  agent.w += terms.delta * agent.step_sizes().cwiseProduct(agent.z);
}

void td(Agent& agent, const Move& move) { emphasised_td(agent, move, 1); }

void emphatic_td(Agent& agent, const Move& move) {
  double follow_on = 1;
  for (std::size_t k = 0; k + 1 < agent.episode.size(); ++k)
    follow_on = agent.episode[k].rho * agent.gamma * follow_on + 1;
  emphasised_td(agent, move, agent.setting.lambda + (1 - agent.setting.lambda) * follow_on);
}

void residual_gradient(Agent& agent, const Move& move) {
  const TdTerms terms(agent, move);
  agent.w += move.rho * terms.delta * move.alphas.cwiseProduct(terms.x - agent.gamma * terms.next_x);
}

void n_step_td(Agent& agent, const Move& move) {
  const Int64 length = std::ssize(agent.episode);
  const Int64 due = length - agent.setting.n_step;
  for (Int64 first = std::max<Int64>(due, 0); first < (move.is_last ? length : due + 1); ++first) {
    double target = agent.evaluate_next(move).value;
    for (Int64 k = length - 1; k >= first; --k) target = agent.episode[k].cost + agent.gamma * target;
    regress(agent, agent.episode[first].site, target, move.alphas);
  }
}

// From the weights at the episode's start, an update toward each step's λ-return, as far as that is known.
void online_lambda_return(Agent& agent, const Move& move) {
  const double lambda = agent.setting.lambda;
  Vector targets(std::ssize(agent.episode));
  double later = move.next_seen;
  for (Int64 k = targets.size() - 1; k >= 0; --k) {
    const Move& step = agent.episode[k];
    targets[k] = later = step.cost + agent.gamma * ((1 - lambda) * step.next_seen + lambda * later);
  }
  agent.w = agent.at_episode_start;
  for (Int64 k = 0; k < targets.size(); ++k) regress(agent, agent.episode[k].site, targets[k], agent.episode[k].alphas);
}

void offline_lambda_return(Agent& agent, const Move& move) {
  if (move.is_last) online_lambda_return(agent, move);
}

void gradient_td(Agent& agent, const Move& move, bool is_gtd2, double regularisation) {
  const auto [x, next_x, delta] = TdTerms(agent, move);
  const double lambda = agent.setting.lambda;
  const Vector h = agent.h;
  const Vector z = agent.z = move.rho * (agent.gamma * lambda * agent.z + x);
  const Vector lead = is_gtd2 ? Vector(move.rho * h.dot(x) * x) : Vector(delta * z);
  agent.w += move.alphas.cwiseProduct(lead - agent.gamma * (1 - lambda) * h.dot(z) * next_x);
  agent.h += agent.setting.eta *
             (move.alphas.cwiseProduct(delta * z - h.dot(x) * x) - regularisation * agent.step_size_at(move) * h);
}

}  // namespace

Methods evaluation_methods() {
  return {{Algorithm::true_value, {true_value}},
          {Algorithm::mc, {monte_carlo}},
          {Algorithm::td, {td}},
          {Algorithm::residual, {residual_gradient}},
          {Algorithm::n_step, {n_step_td}},
          {Algorithm::lambda_return, {offline_lambda_return}},
          {Algorithm::true_online, {online_lambda_return}},
          {Algorithm::gtd2, {[](Agent& agent, const Move& move) { gradient_td(agent, move, true, 0); }}},
          {Algorithm::tdc, {[](Agent& agent, const Move& move) { gradient_td(agent, move, false, 0); }}},
          {Algorithm::tdrc, {[](Agent& agent, const Move& move) { gradient_td(agent, move, false, 1); }}},
          {Algorithm::etd, {emphatic_td}}};
}

}  // namespace qflip::textbook

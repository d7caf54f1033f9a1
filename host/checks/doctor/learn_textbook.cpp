#include "host/checks/doctor/learn_textbook.hpp"

#include "host/model/features/features.hpp"
#include "kernels/random/distributions.hpp"

namespace qflip::textbook {
namespace {

// A column for each input, the hidden biases, and then each output's weights and its bias.
Vector random_network(const LearnJob& job, Int64 agent) {
  const int hidden = job.rules.hidden;
  const RandomStream stream(job.rules.seed, Purpose::network_weights, agent);
  Vector weights = Vector::Zero(ParameterShape(job).size());
  const auto fill = [&](int column, double scale) {
    for (int i = column * hidden; i < (column + 1) * hidden; ++i) weights[i] = scale * normal_doubles(stream[i])[0];
  };
  for (int input = 0; input < job.features.columns; ++input) fill(input, job.rules.input_scale);
  for (int output = 0; output < job.features.blocks(); ++output)
    fill(job.features.columns + 1 + 2 * output, 0.1 / std::sqrt(hidden));
  return weights;
}

}  // namespace

Agent::Agent(const LearnJob& learn_job, int setting_index, Int64 agent_index)
    : job(learn_job),
      rules(job.rules),
      setting(job.settings[setting_index]),
      index(agent_index),
      world{job.dynamics.states,
            static_cast<int>(job.dynamics.starts.size()),
            job.dynamics.starts.data(),
            job.dynamics.iid_row,
            job.dynamics.rows.data(),
            job.dynamics.slots.data(),
            job.dynamics.first_pair.data(),
            job.dynamics.action.data(),
            job.dynamics.start_row},
      random(rules.seed, Purpose::experience, index),
      gamma(rules.gamma),
      w(Vector::Zero(ParameterShape(job).size())),
      h(w),
      z(w),
      visits(w) {
  if (!job.first_weights.empty()) w = Eigen::Map<const Vector>(job.first_weights.data(), w.size());
  if (rules.hidden > 0) w = random_network(job, index);
  other = w;
}

Evaluation Agent::evaluate(const Vector& weights, Site site) const {
  Evaluation result{0, Vector::Zero(weights.size())};
  if (rules.hidden == 0) {
    for_each_feature(job.features, site.row, [&](int j, double x) {
      const int i = site.block * job.features.stride() + j;
      result.gradient[i] = x;
      result.value += x * weights[i];
    });
    return result;
  }
  const Int64 inputs = job.features.columns + 1;
  const Int64 output = inputs + Int64{2} * site.block;
  Vector input = Vector::Unit(inputs, inputs - 1);
  for_each_feature(job.features, site.row, [&](int j, double x) { input[j] = x; });
  const Eigen::Map<const Eigen::MatrixXd> layers(weights.data(), rules.hidden, weights.size() / rules.hidden);
  Eigen::Map<Eigen::MatrixXd> slopes(result.gradient.data(), layers.rows(), layers.cols());
  const Vector hidden = (layers.leftCols(inputs) * input).array().tanh();
  slopes.leftCols(inputs) = (layers.col(output).array() * (1 - hidden.array().square())).matrix() * input.transpose();
  slopes.col(output) = hidden;
  slopes(0, output + 1) = 1;
  result.value = layers.col(output).dot(hidden) + layers(0, output + 1);
  return result;
}

Evaluation Agent::evaluate_next(const Move& move) const {
  return move.ends ? Evaluation{0, Vector::Zero(w.size())} : evaluate(w, {move.next});
}

Vector Agent::step_sizes() const {
  const double tau = setting.alpha_decay;
  if (tau == 0) return Vector::Constant(w.size(), setting.alpha);
  Vector ages = Vector::Constant(w.size(), static_cast<double>(rules.decays_by_episode ? episodes : steps));
  if (job.features.kind == FeatureKind::tabular && !rules.decays_by_episode) ages = visits;
  return setting.alpha * tau / (tau + ages.array());
}

double Agent::step_size_at(const Move& move) const {
  return move.alphas[job.features.kind == FeatureKind::tabular ? move.site.row : 0];
}

Move Agent::draw(int state, int pair, const RandomBlock& bits) const {
  Move move{.state = state, .site = {state}, .rho = 1};
  int row = state;
  if (pair >= 0) {
    row = pair;
    move.site = pair_site(state, pair - world.first_pair[state]);
  } else if (job.dynamics.behaviour_row >= 0) {
    const Transition choice = world.draw(job.dynamics.behaviour_row + state, bits[explore_word]);
    row = choice.next;
    move.rho = choice.cost;
  }
  const Transition outcome = world.step(row, bits);
  move.next = outcome.next;
  move.cost = outcome.cost;
  move.ends = outcome.next == world.states;
  return move;
}

Site Agent::pair_site(int state, int action) const {
  const int pair = world.first_pair[state] + action;
  return job.features.copies > 0 ? Site{state, world.action[pair]} : Site{pair};
}

Vector Agent::action_values(const Vector& weights, int state) const {
  Vector q(world.first_pair[state + 1] - world.first_pair[state]);
  for (int action = 0; action < q.size(); ++action) q[action] = evaluate(weights, pair_site(state, action)).value;
  return q;
}

Vector greedy_policy(const Vector& q) {
  const Vector best = (q.array() == q.minCoeff()).cast<double>();
  return best / best.sum();
}

int greedy_action(const Vector& q, Uint32 word) {
  std::vector<int> best;
  for (int action = 0; action < q.size(); ++action) {
    if (q[action] == q.minCoeff()) best.push_back(action);
  }
  return best.at(pick_below(static_cast<int>(best.size()), word));
}

Vector Agent::exploring_policy(const Vector& q) const {
  if (!rules.boltzmann)
    return (1 - rules.epsilon) * greedy_policy(q).array() + rules.epsilon / static_cast<double>(q.size());
  const double temperature = rules.end_temperature + (rules.start_temperature - rules.end_temperature) *
                                                         std::pow(rules.temperature_decay, episodes);
  const Vector odds = ((q.minCoeff() - q.array()) / temperature).exp();
  return odds / odds.sum();
}

int Agent::choose_action(const Vector& q, const RandomBlock& bits) const {
  if (!rules.boltzmann) {
    const bool explores = (bits[explore_word] + 1.0) * 0x1p-32 <= rules.epsilon;
    return explores ? pick_below(static_cast<int>(q.size()), bits[action_word]) : greedy_action(q, bits[action_word]);
  }
  const Vector policy = exploring_policy(q);
  int action = 0;
  while (action + 1 < q.size() && policy.head(action + 1).sum() < (bits[action_word] + 0.5) * 0x1p-32) ++action;
  return action;
}

}  // namespace qflip::textbook

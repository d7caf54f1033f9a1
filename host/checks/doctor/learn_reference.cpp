#include "host/checks/doctor/learn_reference.hpp"

#include <Eigen/QR>
#include <algorithm>

#include "host/model/features/features.hpp"
#include "kernels/learn/learner.hpp"

namespace qflip {
namespace {

using Vector = Eigen::VectorXd;

struct Evaluation {
  double value;
  Vector gradient;
};

class TextbookLearner {
 public:
  TextbookLearner(const LearnJob& job, int setting, Int64 agent)
      : job_(job),
        rules_(job.rules),
        setting_(job.settings[setting]),
        agent_(agent),
        world_{job.dynamics.states,
               static_cast<int>(job.dynamics.starts.size()),
               job.dynamics.starts.data(),
               job.dynamics.iid_row,
               job.dynamics.rows.data(),
               job.dynamics.slots.data(),
               nullptr,
               nullptr,
               job.dynamics.start_row},
        random_(rules_.seed, Purpose::experience, agent),
        weights_(Vector::Zero(ParameterShape(job).size())),
        trace_(weights_),
        visits_(weights_),
        weight_sum_(weights_),
        right_side_(weights_) {
    for (int i = 0; rules_.hidden > 0 && i < weights_.size(); ++i)
      weights_[i] = first_network_weight(rules_, ParameterShape(job), agent, i);
    if (is_least_squares(job.algorithm)) {
      matrix_ = Eigen::MatrixXd::Identity(weights_.size(), weights_.size());
      for (int j = 0; j < std::ssize(job.ridge); ++j) matrix_(j, j) = job.ridge[j];
    }
  }

  ReferenceLearner run() {
    while (!finished()) run_episode();
    if (rules_.average) weights_ = weight_sum_ / static_cast<double>(steps_);
    if (is_least_squares(job_.algorithm)) weights_ = matrix_.colPivHouseholderQr().solve(right_side_);
    double sq_error = job_.sq_error_floor;
    for (const Probe& probe : job_.probes) sq_error += probe.weight * square(evaluate(probe.site).value - probe.truth);
    return {{weights_.begin(), weights_.end()}, std::sqrt(sq_error)};
  }

 private:
  [[nodiscard]] bool finished() const { return (rules_.counts_steps ? steps_ : episodes_) >= job_.points.back(); }

  // Row −1 is the end of the episode.
  [[nodiscard]] Evaluation evaluate(Site site) const {
    Vector gradient = Vector::Zero(weights_.size());
    if (site.row < 0) return {0, gradient};
    if (rules_.hidden == 0) {
      for_each_feature(job_.features, site.row,
                       [&](int j, double x) { gradient[site.block * job_.features.stride() + j] = x; });
      return {gradient.dot(weights_), gradient};
    }
    const Int64 inputs = job_.features.columns + 1;
    Vector input = Vector::Unit(inputs, inputs - 1);
    for_each_feature(job_.features, site.row, [&](int j, double x) { input[j] = x; });
    const auto layers = weights_.reshaped(rules_.hidden, inputs + 2);
    const Vector hidden = (layers.leftCols(inputs) * input).array().tanh();
    auto slopes = gradient.reshaped(rules_.hidden, inputs + 2);
    slopes.leftCols(inputs) = (layers.col(inputs).array() * (1 - hidden.array().square())).matrix() * input.transpose();
    slopes.col(inputs) = hidden;
    slopes(0, inputs + 1) = 1;
    return {layers.col(inputs).dot(hidden) + layers(0, inputs + 1), gradient};
  }

  [[nodiscard]] Site state_site(int state) const { return {state == world_.states ? -1 : state}; }
  [[nodiscard]] Site pair_site(int state, int pair) const {
    return job_.features.copies > 0 ? Site{state, job_.dynamics.action[pair]} : Site{pair};
  }

  [[nodiscard]] Vector q_values(int state) const {
    const int first = job_.dynamics.first_pair[state];
    Vector q(job_.dynamics.first_pair[state + 1] - first);
    for (int k = 0; k < q.size(); ++k) q[k] = evaluate(pair_site(state, first + k)).value;
    return q;
  }

  [[nodiscard]] int greedy(int state, Uint32 word) const {
    const Vector q = q_values(state);
    std::vector<int> best;
    for (int k = 0; k < q.size(); ++k) {
      if (q[k] == q.minCoeff()) best.push_back(job_.dynamics.first_pair[state] + k);
    }
    return best.at(pick_below(static_cast<int>(best.size()), word));
  }

  [[nodiscard]] int choose(int state, const RandomBlock& bits) const {
    const Vector q = q_values(state);
    const int first = job_.dynamics.first_pair[state];
    if (!rules_.boltzmann) {
      const bool explores = (bits[explore_word] + 1.0) * 0x1p-32 <= rules_.epsilon;
      return explores ? first + pick_below(static_cast<int>(q.size()), bits[action_word])
                      : greedy(state, bits[action_word]);
    }
    const double temperature = rules_.end_temperature + (rules_.start_temperature - rules_.end_temperature) *
                                                            std::pow(rules_.temperature_decay, episodes_);
    const Vector odds = ((q.minCoeff() - q.array()) / temperature).exp();
    int k = 0;
    while (k + 1 < q.size() && odds.head(k + 1).sum() < odds.sum() * (bits[action_word] + 0.5) * 0x1p-32) ++k;
    return first + k;
  }

  [[nodiscard]] double rest_of_episode(Transition transition) const {
    const RandomStream own(rules_.seed, Purpose::lookahead, agent_);
    std::vector<double> costs = {transition.cost};
    while (transition.next != world_.states) {
      transition = world_.step(transition.next,
                               rules_.iid ? own[(steps_ << 24) + costs.size()] : random_[steps_ + 1 + costs.size()]);
      costs.push_back(transition.cost);
    }
    double sum = 0;
    for (auto cost = costs.rbegin(); cost != costs.rend(); ++cost) sum = *cost + rules_.gamma * sum;
    return sum;
  }

  void descend(double error, const Vector& direction) {
    const double tau = setting_.alpha_decay;
    Vector counts =
        Vector::Constant(weights_.size(), static_cast<double>(rules_.decays_by_episode ? episodes_ : steps_));
    if (job_.features.kind == FeatureKind::tabular && !rules_.decays_by_episode) counts = visits_;
    weights_ +=
        setting_.alpha * error * (tau > 0 ? Vector(direction.array() * tau / (tau + counts.array())) : direction);
  }

  void update(Site site, Transition transition, Site next_site) {
    const Evaluation here = evaluate(site);
    const Evaluation next = evaluate(next_site);
    const Vector difference = here.gradient - rules_.gamma * next.gradient;
    trace_ = rules_.gamma * setting_.lambda * trace_ + here.gradient;
    double target = transition.cost + rules_.gamma * next.value;
    if (job_.algorithm == Algorithm::true_value) target = job_.true_values[site.row];
    if (job_.algorithm == Algorithm::mc) target = rest_of_episode(transition);
    if (is_least_squares(job_.algorithm)) {
      matrix_ += trace_ * difference.transpose();
      right_side_ += trace_ * transition.cost;
      return;
    }
    const bool residual = job_.algorithm == Algorithm::residual || job_.algorithm == Algorithm::residual_q;
    descend(target - here.value, residual ? difference : trace_);
    visits_ += here.gradient;
  }

  void replay() {
    const RandomStream stream(rules_.seed, Purpose::replay, agent_);
    const Int64 size = rules_.replay_size;
    for (int k = 0; k < rules_.replay; ++k) {
      const Uint32 word = stream[steps_ * divide_up(rules_.replay, 4) + k / 4][k % 4];
      const int slot = pick_below(static_cast<int>(std::min(steps_ + 1, size)), word);
      const auto [state, transition] = history_[slot + (steps_ - slot) / size * size];
      const Evaluation here = evaluate({state});
      descend(transition.cost + rules_.gamma * evaluate(state_site(transition.next)).value - here.value, here.gradient);
    }
  }

  void run_episode() {
    const bool control = learns_control(job_.algorithm);
    trace_.setZero();
    int state = world_.first_state(rules_.iid, random_[steps_]);
    int next_pair = -1;
    for (Int64 length = 0; state != world_.states && length < rules_.max_episode_steps && !finished(); ++length) {
      const RandomBlock bits = random_[steps_ + 1];
      int row = state;
      if (control) row = job_.algorithm == Algorithm::sarsa && length > 0 ? next_pair : choose(state, bits);
      const Transition transition = world_.step(row, bits);
      Site next_site = state_site(transition.next);
      if (control && transition.next != world_.states) {
        next_pair = job_.algorithm == Algorithm::sarsa
                        ? choose(transition.next, random_[steps_ + 2])
                        : greedy(transition.next, RandomStream(rules_.seed, Purpose::lookahead, agent_)[steps_][0]);
        next_site = pair_site(transition.next, next_pair);
      }
      update(control ? pair_site(state, row) : Site{state}, transition, next_site);
      history_.push_back({state, transition});
      replay();
      weight_sum_ += weights_;
      state = transition.next;
      ++steps_;
    }
    ++episodes_;
  }

  const LearnJob& job_;
  LearnerRules rules_;
  LearnerSetting setting_;
  Int64 agent_;
  World world_;
  RandomStream random_;
  Vector weights_;
  Vector trace_;
  Vector visits_;
  Vector weight_sum_;
  Vector right_side_;
  Eigen::MatrixXd matrix_;
  std::vector<StoredTransition> history_;
  Int64 steps_ = 0;
  Int64 episodes_ = 0;
};

}  // namespace

ReferenceLearner reference_learner(const LearnJob& job, int setting, Int64 agent) {
  return TextbookLearner(job, setting, agent).run();
}

}  // namespace qflip

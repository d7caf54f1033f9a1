#include "host/experiments/learn/greedy_judge.hpp"

#include "host/model/exact/chain.hpp"
#include "host/model/features/features.hpp"
#include "kernels/learn/models.hpp"
#include "kernels/parallel/strided_team.hpp"

namespace qflip {
namespace {

GreedyTally tally_of_policy(bool surely_ends, double value) {
  return {1, surely_ends ? 0 : 1, std::isfinite(value) ? RunningVariance{1, value, 0} : RunningVariance()};
}

struct CallingThread {
  static int rank() { return 0; }
  static int size() { return 1; }
  static double reduce(double value, auto /*combine*/) { return value; }
};

// With an output for each action, they share the hidden layer.
template <class Input>
QFunction network_action_values(const LearnProblem& problem, Input input, std::span<const double> weights) {
  const int hidden = problem.job.rules.hidden;
  return [&mdp = problem.mdp, &features = problem.job.features, input, hidden, weights](int state, double* values) {
    std::vector<double> activations(hidden);
    const NetworkModel<Input> network{input, hidden, activations.data()};
    StridedTeam<CallingThread> alone;
    for (int pair = mdp.first_pair[state]; pair < mdp.first_pair[state + 1]; ++pair) {
      const Site site = site_of_pair(mdp, features, state, pair);
      if (pair == mdp.first_pair[state] || features.copies == 0) network.activate(alone, site.row, weights.data());
      *values++ = network.output_of(alone, site.block, weights.data());
    }
  };
}

QFunction learned_action_values(const LearnProblem& problem, std::span<const double> weights) {
  const Mdp& mdp = problem.mdp;
  const FeatureTable& features = problem.job.features;
  if (problem.job.rules.hidden > 0) {
    const FeatureView view{
        features.columns,       features.stride(),     features.copies, 0, features.first_entry.data(),
        features.column.data(), features.values.data()};
    return features.kind == FeatureKind::dense ? network_action_values(problem, DenseModel{view}, weights)
                                               : network_action_values(problem, SparseModel{{}, view}, weights);
  }
  if (features.kind == FeatureKind::tabular) {
    return [first = mdp.first_pair.data(), table = weights.data()](int state, double* values) {
      std::copy(table + first[state], table + first[state + 1], values);
    };
  }
  return [&mdp, &features, weights](int state, double* values) {
    for (int pair = mdp.first_pair[state]; pair < mdp.first_pair[state + 1]; ++pair)
      *values++ = linear_value(features, site_of_pair(mdp, features, state, pair), weights);
  };
}

}  // namespace

// Only exact ties count, as when the learner itself chooses.
Policy greedy_policy_of(const LearnProblem& problem, std::span<const double> weights) {
  return greedy_policy(problem.mdp, learned_action_values(problem, weights), 0);
}

// A greedy policy splits evenly, and a pair belongs to one state, so the list of pairs says it all.
bool GreedyJudge::Verdict::holds_for(const Policy& policy) const {
  std::vector<Choice> choices;
  auto expected = pairs.begin();
  for (const int state : states) {
    choices.clear();
    policy(state, choices);
    for (const Choice& choice : choices) {
      if (expected == pairs.end() || *expected != choice.pair) return false;
      ++expected;
    }
  }
  return expected == pairs.end();
}

GreedyTally GreedyJudge::evaluate(std::span<const double> weights) const {
  return recall_or_solve(greedy_policy_of(problem_, weights));
}

GreedyTally GreedyJudge::evaluate(const GreedyPolicy& policy) const {
  if (policy.actions.empty()) return tally_of_policy(policy.outcome.surely_ends, policy.outcome.value);
  const Mdp& mdp = problem_.mdp;
  const auto zero_if_greedy = [&](int state, double* values) {
    for (int k = 0; k < mdp.first_pair[state + 1] - mdp.first_pair[state]; ++k)
      values[k] = (policy.actions[state] >> k & 1U) != 0 ? 0 : 1;
  };
  return recall_or_solve(greedy_policy(mdp, zero_if_greedy, 0));
}

GreedyTally GreedyJudge::recall_or_solve(const Policy& greedy) const {
  constexpr std::size_t remembered = 16;
  std::unique_lock lock(mutex_);
  const auto known = latest_;
  lock.unlock();
  for (const auto& verdict : known) {
    if (verdict->holds_for(greedy)) return verdict->tally;
  }

  Verdict verdict;
  const Chain chain(problem_.mdp, [&](int state, std::vector<Choice>& choices) {
    greedy(state, choices);
    verdict.states.push_back(state);
    for (const Choice& choice : choices) verdict.pairs.push_back(choice.pair);
  });
  // On a track every step costs, so the value need not be solved for to know that it is infinite.
  const bool ends = chain.surely_ends();
  const bool is_doomed = !ends && problem_.mdp.track && problem_.mdp.gamma == 1;
  verdict.tally = tally_of_policy(ends, is_doomed ? INFINITY : chain.values()[0]);

  lock.lock();
  ++solutions_;
  if (latest_.size() == remembered) latest_.pop_back();
  return (*latest_.insert(latest_.begin(), std::make_shared<const Verdict>(std::move(verdict))))->tally;
}

}  // namespace qflip

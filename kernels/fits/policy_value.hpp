// The start value of the greedy policies of fits or learners, a team to a policy, by value iteration on the states that
// it can reach.
//
// As on the host (host/model/exact/chain_values.cpp), an episode is a series of attempts, each of which ends it or goes
// back to the draw of a start state. With `cost` the expected cost of an attempt and `ended` the chance that it ends
// the episode, V = cost / ended. Discounting counts as a chance to end. A policy that is too large or too slow to
// converge is left to the host.
#pragma once

#include <algorithm>
#include <utility>

#include "kernels/fits/job.hpp"
#include "kernels/parallel/launch.hpp"

namespace qflip {

// These keep a launch short. They do not depend on the batch, so neither does a result.
inline constexpr int most_policy_edges = 1 << 15;
inline constexpr int most_policy_sweeps = 1000;
inline constexpr int most_policy_updates = 1 << 21;  // edges × sweeps

// The rest of an attempt, from one node, as far as the sweeps have followed it.
struct PartialAttempt {
  double cost;
  double ended;
  double undecided;  // the chance that it goes on beyond that
};

// Node 0 is the draw of a start state. The others are states, in the order in which they were reached.
struct PolicyNode {
  int state;
  int first_edge;
  int end_edge;
  std::array<int, 2> can_end;  // sweeps read one of these and write the other
  double cost;                 // of one step
  double ended;
  double leaving;  // the chance that a step is not a loop to this node
};

struct PolicyView {
  int states;
  const int* first_pair;
  const int* first_outcome;
  const StepOutcome* step_outcomes;
  const double* pair_costs;
  const int* starts;
  const double* start_probabilities;
  int start_count;
  double gamma;
  bool every_step_costs;
  Rows<Uint64> greedy;
  Rows<int> node_of;  // by state
  Rows<PolicyNode> nodes;
  Rows<StepOutcome> edges;        // to nodes, and discounted
  Rows<PartialAttempt> attempts;  // two for each node
  FitOutcome* outcomes;
};

// Takes the memory to evaluate `capacity` policies at once. `greedy` has a word for each state.
template <class Backend>
PolicyView make_policy_view(Backend& backend, Memory<Backend>& memory, const FitDynamics& dynamics,
                            const int* first_pair, Rows<Uint64> greedy, FitOutcome* outcomes, int capacity) {
  const auto states = static_cast<int>(greedy.stride);
  const auto edges = smaller<Int64>(std::ssize(dynamics.outcomes) + std::ssize(dynamics.starts), most_policy_edges);
  const Int64 nodes = smaller<Int64>(states, edges) + 1;
  return {states,
          first_pair,
          memory.share(backend, dynamics.first_outcome),
          memory.share(backend, dynamics.outcomes),
          memory.share(backend, dynamics.costs),
          memory.share(backend, dynamics.starts),
          memory.share(backend, dynamics.start_probabilities),
          static_cast<int>(dynamics.starts.size()),
          dynamics.gamma,
          std::ranges::all_of(dynamics.costs, [](double cost) { return cost > 0; }),
          greedy,
          memory.template rows<int>(capacity, states),
          memory.template rows<PolicyNode>(capacity, nodes),
          memory.template rows<StepOutcome>(capacity, edges),
          memory.template rows<PartialAttempt>(capacity, 2 * nodes),
          outcomes};
}

// Every node's true cost and chance to end lie between the least and the most of (its value so far) / (1 − undecided).
// Quatmann and Katoen, "Sound value iteration" (2018).
struct AttemptBounds {
  double least_cost = INFINITY;
  double most_cost = -INFINITY;
  double least_ended = INFINITY;
  double most_ended = -INFINITY;

  static QFLIP_HOST_DEVICE AttemptBounds of(const PartialAttempt& attempt) {
    if (attempt.undecided > 0.99) return {-INFINITY, INFINITY, 0, 1};  // 1 − undecided would lose digits
    const double scale = 1 / (1 - attempt.undecided);
    return {attempt.cost * scale, attempt.cost * scale, attempt.ended * scale, attempt.ended * scale};
  }

  // Widens these to cover the other's, so that a team's sum covers all.
  QFLIP_HOST_DEVICE AttemptBounds& operator+=(const AttemptBounds& other) {
    least_cost = smaller(least_cost, other.least_cost);
    most_cost = larger(most_cost, other.most_cost);
    least_ended = smaller(least_ended, other.least_ended);
    most_ended = larger(most_ended, other.most_ended);
    return *this;
  }
};

// The Markov chain of one trial's policy.
template <class Team>
class PolicyChain {
 public:
  QFLIP_KERNEL PolicyChain(Team& team, const PolicyView& view, int trial)
      : team_(team), view_(view), trial_(trial), nodes_(view.nodes[trial]), edges_(view.edges[trial]) {}

  // False if it gives up.
  QFLIP_KERNEL bool evaluate(PolicyOutcome& outcome) {
    team_.for_each(view_.states, [&](int state) { view_.node_of[trial_][state] = 0; });
    team_.sync();
    count_ = team_.sum(1, [&](int) { return search(); });
    if (count_ == 0) return false;
    sweeps_ = smaller(most_policy_sweeps, most_policy_updates / nodes_[count_ - 1].end_edge);
    if (!find_endings(outcome)) return false;
    if (view_.gamma < 1 || outcome.surely_ends || settle_free_loops()) return iterate(outcome.value);
    outcome.value = INFINITY;
    return view_.every_step_costs;
  }

 private:
  // One thread's breadth-first search, which lists the nodes and their edges. Returns how many nodes there are, or 0 if
  // the edges do not fit.
  [[nodiscard]] QFLIP_KERNEL int search() const {
    int* node_of = view_.node_of[trial_];
    int count = 1;
    int edges = 0;
    const auto add_edge = [&](int state, double weight) {
      const bool restarts = state > view_.states;
      if (edges < view_.edges.stride) {
        if (!restarts && node_of[state] == 0) {
          nodes_[count].state = state;
          node_of[state] = count++;
        }
        // A restart ends the attempt, so it is an edge only of the graph.
        edges_[edges] = restarts ? StepOutcome{0, 0} : StepOutcome{weight, node_of[state]};
      }
      ++edges;
    };
    for (int k = 0; k < view_.start_count && edges <= view_.edges.stride; ++k)
      add_edge(view_.starts[k], view_.start_probabilities[k]);
    nodes_[0] = PolicyNode{.end_edge = edges, .leaving = 1};
    for (int index = 1; index < count && edges <= view_.edges.stride; ++index) {
      const int state = nodes_[index].state;
      const Uint64 mask = view_.greedy[trial_][state];
      const double stops = mask == 0 ? 1 : 1 - view_.gamma;
      PolicyNode node{state, edges, 0, {mask == 0 ? 1 : 0, 0}, 0, stops, stops};
      const double share = count_bits(mask) > 1 ? 1.0 / count_bits(mask) : 1.0;
      for (Uint64 rest = mask; rest != 0; rest &= rest - 1) {
        const int pair = view_.first_pair[state] + count_bits(~rest & (rest - 1));
        node.cost += share * view_.pair_costs[pair];
        for (int k = view_.first_outcome[pair]; k < view_.first_outcome[pair + 1] && edges <= view_.edges.stride; ++k) {
          const StepOutcome outcome = view_.step_outcomes[k];
          if (outcome.next == state) continue;
          const double weight = view_.gamma * share * outcome.probability;
          node.leaving += weight;
          if (outcome.next == view_.states) {
            node.ended += weight;
            node.can_end[0] = 1;
          } else {
            add_edge(outcome.next, weight);
          }
        }
      }
      node.end_edge = edges;
      nodes_[index] = node;
    }
    return edges <= view_.edges.stride ? count : 0;
  }

  // Spreads "can end" backward along the edges until it covers every node or stops spreading.
  QFLIP_KERNEL bool find_endings(PolicyOutcome& outcome) const {
    for (int sweep = 0, before = -1; sweep < sweeps_; ++sweep) {
      const int old = sweep % 2;
      const int found = team_.sum(count_, [&](int index) {
        PolicyNode& node = nodes_[index];
        int can_end = node.can_end[old];
        for (int k = node.first_edge; k < node.end_edge && can_end == 0; ++k)
          can_end = nodes_[edges_[k].next].can_end[old];
        node.can_end[1 - old] = can_end;
        return can_end;
      });
      if (found == before || found == count_) {
        outcome.can_end = nodes_[0].can_end[1 - old] != 0;
        outcome.surely_ends = found == count_;
        return true;
      }
      before = found;
    }
    return false;
  }

  // Without discounting, going on for ever at no cost is as good as ending. False if some endless node has a cost.
  [[nodiscard]] QFLIP_KERNEL bool settle_free_loops() const {
    const int paying = team_.sum(count_, [&](int index) {
      PolicyNode& node = nodes_[index];
      if (node.can_end[0] != 0) return 0;
      node.end_edge = node.first_edge;
      node.ended = node.leaving = 1;
      return node.cost != 0 ? 1 : 0;
    });
    return paying == 0;
  }

  // Jacobi sweeps, until the bounds put the start's cost and its chance to end within the tolerance.
  QFLIP_KERNEL bool iterate(double& value) const {
    constexpr double tolerance = 1e-10;
    constexpr int sweeps_per_check = 8;
    PartialAttempt* old = view_.attempts[trial_];
    PartialAttempt* next = old + count_;
    // Dividing by `leaving` sums a node's loop to itself in closed form.
    team_.for_each(count_, [&](int index) {
      PolicyNode& node = nodes_[index];
      const double scale = 1 / node.leaving;
      node.cost *= scale;
      node.ended *= scale;
      for (int k = node.first_edge; k < node.end_edge; ++k) edges_[k].probability *= scale;
      old[index] = {0, 0, 1};
    });
    team_.sync();
    for (int sweep = 1; sweep <= sweeps_; ++sweep) {
      team_.for_each(count_, [&](int index) { next[index] = step_from(nodes_[index], old); });
      team_.sync();
      std::swap(old, next);
      if (sweep % sweeps_per_check != 0) continue;
      const AttemptBounds bounds = team_.sum(count_, [&](int index) { return AttemptBounds::of(old[index]); });
      const PartialAttempt start = old[0];
      const double cost = start.cost + start.undecided * bounds.least_cost;
      const double ended = start.ended + start.undecided * bounds.least_ended;
      value = cost / ended;
      if (std::isfinite(value) &&
          start.undecided * (bounds.most_cost - bounds.least_cost) <= tolerance * std::abs(cost) &&
          start.undecided * (bounds.most_ended - bounds.least_ended) <= tolerance * ended)
        return true;
    }
    return false;
  }

  QFLIP_KERNEL PartialAttempt step_from(const PolicyNode& node, const PartialAttempt* attempts) const {
    PartialAttempt sum{node.cost, node.ended, 0};
    for (int k = node.first_edge; k < node.end_edge; ++k) {
      const double weight = edges_[k].probability;
      const PartialAttempt rest = attempts[edges_[k].next];
      sum = {multiply_add(weight, rest.cost, sum.cost), multiply_add(weight, rest.ended, sum.ended),
             multiply_add(weight, rest.undecided, sum.undecided)};
    }
    return sum;
  }

  Team& team_;
  const PolicyView& view_;
  int trial_;
  PolicyNode* nodes_;
  StepOutcome* edges_;
  int count_ = 0;
  int sweeps_ = 0;
};

// Most policies reach few states, and a team spends its time waiting for memory, so many small teams do best.
template <class Backend>
void evaluate_policies(Backend& backend, int trials, PolicyView view) {
  backend.launch({trials, smaller(view.states, 64)}, [=] QFLIP_KERNEL(auto& team, int trial, int) {
    FitOutcome& outcome = view.outcomes[trial];
    if (outcome.stage != FitStage::measured) return;
    PolicyOutcome policy;
    if (!PolicyChain(team, view, trial).evaluate(policy) || !team.leads()) return;
    outcome.policy = policy;
    outcome.stage = FitStage::evaluated;
  });
}

}  // namespace qflip

#include "host/model/exact/decision_graph.hpp"

#include <algorithm>
#include <numeric>
#include <queue>
#include <utility>

namespace qflip {
namespace {

void add_stop(DecisionGraph& graph) {
  graph.steps.end_row(1);
  graph.cost.push_back(0);
  graph.pair.push_back(stop_here);
}

void add_move(const Mdp& mdp, int state, int pair, const std::vector<bool>& dead, DecisionGraph& graph) {
  Steps& steps = graph.steps;
  double ending = 1 - mdp.gamma;
  bool risky = false;
  CostSum cost;
  mdp.for_each_outcome(pair, [&](double chance, int next, double paid) {
    cost.add(chance * paid);
    risky = risky || (next < std::ssize(dead) && dead[next]);
    if (next == mdp.end()) ending += mdp.gamma * chance;
    if (next != mdp.end() && next != state) steps.add(std::min(next, mdp.states), mdp.gamma * chance);
  });
  if (risky || (ending == 0 && std::ssize(steps.to) == steps.first.back())) {
    steps.to.resize(steps.first.back());
    steps.weight.resize(steps.first.back());
    return;
  }
  graph.cost.push_back(cost.value() / steps.end_row(ending));
  graph.pair.push_back(pair);
}

// The graph, backward.
struct Upstream {
  explicit Upstream(const DecisionGraph& graph) : moves_into(graph.steps, graph.nodes()), node_of(graph.steps.rows()) {
    for (int node = 0; node < graph.nodes(); ++node) {
      for (const int move : graph.moves(node)) node_of[move] = node;
    }
  }

  Predecessors moves_into;
  std::vector<int> node_of;
};

struct Guess {
  double rank;  // a node takes the move of least rank
  double value;
};

// Dijkstra's search, for moves with several outcomes. It settles the node whose `base` plus value is least, and tells
// the moves that lead there. estimate(total, known) judges a move by its entry of `totals` plus the weighted values of
// its settled outcomes, and by the chance of those and of an end. Returns the nodes that were settled, in order.
template <class Estimator>
std::vector<int> settle_nodes(const DecisionGraph& graph, const Upstream& upstream, const std::vector<double>& base,
                              std::vector<double> totals, std::vector<int>& policy, Estimator estimate) {
  std::vector<double> known = graph.steps.leak;
  std::vector<Guess> best(graph.nodes(), {INFINITY, INFINITY});
  std::vector<char> settled(graph.nodes());
  struct Offer {
    double value;
    int turn;  // among equal values, the search is breadth first
    int node;
  };
  const auto after = [](const Offer& a, const Offer& b) {
    return std::tie(a.value, a.turn) > std::tie(b.value, b.turn);
  };
  std::priority_queue<Offer, std::vector<Offer>, decltype(after)> offers;
  int turn = 0;
  std::vector<int> touched;
  const auto consider = [&](int move) {
    const int node = upstream.node_of[move];
    const std::optional<Guess> found = estimate(move, totals[move], known[move]);
    if (!found || std::pair(found->rank, -known[move]) > std::pair(best[node].rank, -known[policy[node]])) return;
    best[node] = *found;
    policy[node] = move;
    if (touched.empty() || touched.back() != node) touched.push_back(node);
  };
  for (int move = graph.steps.rows() - 1; move >= 0; --move) consider(move);
  std::vector<int> order;
  for (;;) {
    for (const int node : touched) offers.push({base[node] + best[node].value, turn++, node});
    touched.clear();
    if (offers.empty()) return order;
    const int node = offers.top().node;
    offers.pop();
    if (std::exchange(settled[node], 1) != 0) continue;
    order.push_back(node);
    for (const auto [move, entry] : upstream.moves_into.of(node)) {
      if (settled[upstream.node_of[move]] != 0) continue;
      totals[move] += graph.steps.weight[entry] * best[node].value;
      known[move] += graph.steps.weight[entry];
      consider(move);
    }
  }
}

// The nodes that can reach no cycle, each after all that it leads to (Kahn, 1962). Then the rest of `order`.
std::vector<int> with_acyclic_first(const DecisionGraph& graph, const Upstream& upstream,
                                    const std::vector<int>& order) {
  std::vector<int> steps_left(graph.nodes());
  std::vector<int> result;
  for (const int node : order) {
    steps_left[node] = graph.steps.first[graph.first_move[node + 1]] - graph.steps.first[graph.first_move[node]];
    if (steps_left[node] == 0) result.push_back(node);
  }
  for (std::size_t k = 0; k < result.size(); ++k) {
    for (const auto [move, entry] : upstream.moves_into.of(result[k])) {
      if (--steps_left[upstream.node_of[move]] == 0) result.push_back(upstream.node_of[move]);
    }
  }
  std::ranges::copy_if(order, std::back_inserter(result), [&](int node) { return steps_left[node] > 0; });
  return result;
}

// Whether a few steps from a typical node reach most of a large graph. No order is then much better than another.
bool mixes_quickly(const DecisionGraph& graph) {
  std::vector<char> seen(graph.nodes());
  std::vector<int> found = {graph.nodes() / 2};
  std::size_t next = 0;
  for (int depth = 0; depth < 6 && graph.nodes() > 1000; ++depth) {
    for (const std::size_t end = found.size(); next < end; ++next) {
      for (const int move : graph.moves(found[next])) {
        for (const int k : graph.steps.entries(move)) {
          if (std::exchange(seen[graph.steps.to[k]], 1) == 0) found.push_back(graph.steps.to[k]);
        }
      }
      if (std::ssize(found) > graph.nodes() / 2) return true;
    }
  }
  return false;
}

DecisionGraph in_order(const DecisionGraph& graph, const std::vector<int>& order) {
  DecisionGraph result;
  std::vector<int> moves;
  result.cost.reserve(graph.steps.rows());
  result.pair.reserve(graph.steps.rows());
  std::vector<int> place_of(graph.nodes());
  for (const int node : order) {
    place_of[node] = result.nodes();
    result.state_at.push_back(graph.state_at[node]);
    for (const int move : graph.moves(node)) {
      moves.push_back(move);
      result.cost.push_back(graph.cost[move]);
      result.pair.push_back(graph.pair[move]);
    }
    result.first_move.push_back(static_cast<int>(moves.size()));
  }
  result.steps.assign_rows(graph.steps, moves);
  for (int& node : result.steps.to) node = place_of[node];
  return result;
}

}  // namespace

DecisionGraph decision_graph(const Mdp& mdp, const std::vector<bool>& may_stop, const std::vector<bool>& dead) {
  DecisionGraph graph;
  graph.steps.reserve(mdp.pairs() + mdp.states, mdp.next.size());
  for (int state = 0; state < mdp.states; ++state) {
    for (int pair = mdp.first_pair[state]; pair < mdp.first_pair[state + 1]; ++pair)
      add_move(mdp, state, pair, dead, graph);
    if (may_stop[state] || graph.steps.rows() == graph.first_move.back()) add_stop(graph);
    graph.state_at.push_back(state);
    graph.first_move.push_back(graph.steps.rows());
  }
  if (mdp.track) {
    for (const int start : mdp.starts) graph.steps.add(start, 1);
    graph.steps.end_row(0);
    graph.cost.push_back(0);
    graph.pair.push_back(stop_here);
    graph.state_at.push_back(mdp.restart());
    graph.first_move.push_back(graph.steps.rows());
  }
  return graph;
}

std::vector<int> arrange_for_sweeps(DecisionGraph& graph, bool discounted) {
  std::vector<int> policy(graph.nodes());
  for (int node = 0; node < graph.nodes(); ++node)
    policy[node] = std::ranges::min(graph.moves(node), {}, [&](int move) { return graph.cost[move]; });
  if (discounted && mixes_quickly(graph)) return policy;

  // An outcome that is not settled counts as staying put. That flatters a move which mostly goes backward, and without
  // discounting such moves make episodes exponentially long. So they pay for the way back, even where steps are free.
  const auto estimate = [&](int move, double total, double known) -> std::optional<Guess> {
    if (known == 0) return std::nullopt;
    const double way_back =
        discounted ? 0 : (std::abs(graph.cost[move]) + 1e-9 * std::abs(total)) * (1 - known) / known;
    const double value = std::fmax(-1e300, std::fmin((total + way_back) / known, 1e300));
    return Guess{value, value};
  };
  std::vector<int> order;
  {
    const Upstream upstream(graph);
    order = settle_nodes(graph, upstream, std::vector<double>(graph.nodes()), graph.cost, policy, estimate);
    order = with_acyclic_first(graph, upstream, order);
  }
  DecisionGraph arranged = in_order(graph, order);
  std::vector<int> moves;
  for (const int node : order)
    moves.push_back(arranged.first_move[moves.size()] + policy[node] - graph.first_move[node]);
  graph = std::move(arranged);
  return moves;
}

// A move is chosen by the gain that is certain. What it passes on assumes that its other outcomes will gain as much.
void extend_gains(const DecisionGraph& graph, const std::vector<double>& values, std::vector<double> advantages,
                  std::vector<int>& policy) {
  settle_nodes(graph, Upstream(graph), values, std::move(advantages), policy, [](int, double total, double known) {
    return std::optional(Guess{total, std::min(total, 0.0) / (known >= 0.5 ? known : 1)});
  });
}

}  // namespace qflip

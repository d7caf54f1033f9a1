// On a track, an episode is a series of attempts, each of which ends it or goes back to node 0. With `cost` the
// expected cost of the rest of an attempt, and `ended` and `restarted` the chances of each (discounting is a chance to
// end),
//   V = cost + restarted·V₀,   V₀ = cost₀ / ended₀.
// Attempts are short even where episodes are astronomically long, and nothing here cancels.
#include <algorithm>

#include "host/model/exact/chain.hpp"
#include "host/model/exact/evaluation.hpp"

namespace qflip {
namespace {

struct Attempt {
  double cost = 0;
  double ended = 0;
  double restarted = 0;
  double undecided = 0;  // the chance that the sweeps so far have not accounted for
};

// The nodes are in reverse, so that each tends to come after those that it leads to.
struct AttemptGraph {
  Steps steps;
  std::vector<Attempt> at_once;

  AttemptGraph(const Chain& chain, double gamma, const std::vector<char>& settled) {
    steps.reserve(chain.nodes(), chain.edges(chain.nodes() - 1).end() - chain.edges(0).begin());
    at_once.reserve(chain.nodes());
    for (int node = chain.nodes() - 1; node >= 0; --node) add(chain, node, settled[node] != 0, node == 0 ? 1 : gamma);
  }

  void add(const Chain& chain, int node, bool settled, double discount) {
    Attempt own{.ended = settled ? 1 : 1 - discount};
    for (const Chain::Edge& edge : settled ? std::span<const Chain::Edge>() : chain.edges(node)) {
      own.cost += edge.probability * edge.cost;
      if (edge.to == Chain::ends) own.ended += discount * edge.probability;
      if (edge.to == 0) own.restarted += discount * edge.probability;
      if (edge.to > 0 && edge.to != node) steps.add(chain.nodes() - 1 - edge.to, discount * edge.probability);
    }
    const double leaving = steps.end_row(own.ended + own.restarted);
    at_once.push_back({own.cost / leaving, own.ended / leaving, own.restarted / leaving});
  }
};

// Gauss–Seidel from zero. Where every step costs the same, what is still undecided bounds the error of every value
// (Quatmann and Katoen, 2018).
bool sweep_until_decided(const AttemptGraph& graph, std::vector<Attempt>& attempts) {
  attempts.assign(graph.at_once.size(), {.undecided = 1});
  for (int sweep = 0; sweep < 400; ++sweep) {
    double undecided = 0;
    for (int row = 0; row < graph.steps.rows(); ++row) {
      Attempt sum = graph.at_once[row];
      for (const int k : graph.steps.entries(row)) {
        const double weight = graph.steps.weight[k];
        const Attempt& next = attempts[graph.steps.to[k]];
        sum = {sum.cost + weight * next.cost, sum.ended + weight * next.ended, sum.restarted + weight * next.restarted,
               sum.undecided + weight * next.undecided};
      }
      attempts[row] = sum;
      undecided = std::max(undecided, sum.undecided);
    }
    if (undecided <= 1e-14 * attempts.back().ended) return true;
    if (sweep == 50 && undecided > 0.5) break;
  }
  return false;
}

void solve_for(double Attempt::* part, const AttemptGraph& graph, std::vector<Attempt>& attempts) {
  std::vector<double> at_once;
  for (const Attempt& own : graph.at_once) at_once.push_back(own.*part);
  const std::vector<double> totals = expected_totals(graph.steps, at_once);
  for (std::size_t row = 0; row < totals.size(); ++row) attempts[row].*part = totals[row];
}

}  // namespace

std::vector<double> Chain::values() const {
  // Without discounting, a node that never ends is worth 0 if no cost lies ahead, and otherwise has no finite value.
  Flags settled(nodes());
  Flags doomed(nodes());
  if (gamma_ == 1 && !surely_ends()) {
    const Flags pays = ancestors_of([this](int node) {
      CostSum cost;
      for (const Edge& edge : edges(node)) cost.add(edge.probability * edge.cost);
      return cost.value() != 0;
    });
    const Flags escapes = ancestors_of([&](int node) { return can_end_[node] != 0 || pays[node] == 0; });
    doomed = ancestors_of([&](int node) { return escapes[node] == 0; });
    for (int node = 0; node < nodes(); ++node) settled[node] = static_cast<char>(doomed[node] != 0 || pays[node] == 0);
  }
  const AttemptGraph graph(*this, gamma_, settled);
  std::vector<Attempt> attempts;
  if (!on_track_ || !sweep_until_decided(graph, attempts)) {
    attempts.assign(nodes(), {.ended = 1});
    solve_for(&Attempt::cost, graph, attempts);
    if (const bool restarts = first_predecessor_[1] > 0; restarts) {
      solve_for(&Attempt::ended, graph, attempts);
      solve_for(&Attempt::restarted, graph, attempts);
    }
  }

  const double from_start = attempts.back().cost / attempts.back().ended;
  std::vector<double> values(nodes());
  for (int node = 0; node < nodes(); ++node) {
    const Attempt& own = attempts[nodes() - 1 - node];
    values[node] = doomed[node] != 0 ? INFINITY : own.cost + (own.restarted > 0 ? own.restarted * from_start : 0);
  }
  return values;
}

}  // namespace qflip

#include <algorithm>
#include <numeric>
#include <utility>

#include "host/model/exact/chain.hpp"
#include "host/model/exact/elimination.hpp"
#include "host/model/exact/evaluation.hpp"
#include "host/model/exact/sparse_solver.hpp"
#include "host/model/exact/wide.hpp"

namespace qflip {
namespace {

// Expected visits to each node, of one walker from each source, until the walker ends or steps onto one of `stops`.
template <class Real>
std::vector<Real> visits_until(const Chain& chain, const std::vector<int>& sources, const std::vector<int>& stops) {
  std::vector<char> stopping(chain.nodes());
  for (const int node : stops) stopping[node] = 1;
  Steps steps;
  std::vector<double> leaving;
  for (int node = 0; node < chain.nodes(); ++node) {
    double ending = 0;
    for (const Chain::Edge& edge : chain.edges(node)) {
      if (edge.to == Chain::ends || stopping[edge.to] != 0) {
        ending += edge.probability;
      } else if (edge.to != node) {
        steps.add(edge.to, edge.probability);
      }
    }
    leaving.push_back(steps.end_row(ending));
  }
  std::vector<Real> visits(chain.nodes());
  for (const int node : sources) visits[node] = 1;
  if constexpr (std::is_same_v<Real, Wide>) {
    const Fronts plan = plan_elimination(steps, sizeof(Wide));
    visits = Elimination<Wide>(steps, plan).visits(std::move(visits));
  } else {
    Eigen::Map<Eigen::VectorXd> column(visits.data(), chain.nodes());
    column = expected_arrivals(steps, column);
  }
  for (int node = 0; node < chain.nodes(); ++node) visits[node] /= leaving[node];
  return visits;
}

// The last is the flow into the end.
template <class Real>
std::vector<Real> flow_into(const Chain& chain, const std::vector<Real>& visits) {
  std::vector<Real> flow(chain.nodes() + 1);
  for (int node = 0; node < chain.nodes(); ++node) {
    for (const Chain::Edge& edge : chain.edges(node))
      flow[edge.to == Chain::ends ? chain.nodes() : edge.to] += visits[node] * edge.probability;
  }
  return flow;
}

}  // namespace

// Gives nothing if the counts overflow, as those between two visits to the far end of a long queue do.
template <class Real>
std::optional<Chain::Visits> Chain::visits_in() const {
  Visits result{std::vector<double>(nodes()), INFINITY};
  std::vector<Real> shares(nodes());
  Flags visited(nodes(), surely_ends() ? 1 : 0);
  if (surely_ends()) {
    // Every attempt between restarts is alike, so one gives the shares of a whole episode.
    shares = visits_until<Real>(*this, {0}, {0});
    result.episode_length = static_cast<double>(std::accumulate(shares.begin() + 1, shares.end(), Real(0)) /
                                                flow_into(*this, shares).back());
  } else {
    // A closed class's stationary distribution is the visits between two returns to its root.
    const std::vector<int> roots = closed_class_roots();
    const std::vector<Real> arrivals = flow_into(*this, visits_until<Real>(*this, {0}, roots));
    const std::vector<Real> between_returns = visits_until<Real>(*this, roots, roots);
    for (const int root : roots) {
      std::vector<int> members = {root};
      visited[root] = 1;
      Real length = 0;
      for (std::size_t k = 0; k < members.size(); ++k) {
        if (members[k] != 0) length += between_returns[members[k]];
        for (const Edge& edge : edges(members[k])) {
          if (std::exchange(visited[edge.to], 1) == 0) members.push_back(edge.to);
        }
      }
      if (!std::is_same_v<Real, Wide> && !(length < 1e200)) return std::nullopt;
      for (const int node : members) shares[node] = arrivals[root] * between_returns[node] / length;
    }
  }
  const Real total = std::accumulate(shares.begin() + 1, shares.end(), Real(0));
  if (!std::is_same_v<Real, Wide> && !(total > 0 && total < 1e200)) return std::nullopt;
  // A rare visit may round to zero, but it must stay among the visited.
  for (int node = 1; node < nodes(); ++node)
    result.shares[node] = visited[node] != 0 ? std::max(static_cast<double>(shares[node] / total), 1e-30) : 0;
  return result;
}

Chain::Visits Chain::visits() const {
  std::optional<Visits> result = visits_in<double>();
  return result ? std::move(*result) : *visits_in<Wide>();
}

}  // namespace qflip

#include "host/experiments/landscape/surface.hpp"

#include <Eigen/Core>
#include <algorithm>

#include "host/errors.hpp"
#include "host/model/exact/optimal.hpp"
#include "host/model/features/families.hpp"
#include "host/model/features/features.hpp"

namespace qflip {

void require_few_features(double count) {
  if (count > most_landscape_features)
    throw InputError("`features`: landscape takes at most {}, but got {}", most_landscape_features, count);
}

ErrorSurface::ErrorSurface(const Mdp& mdp, FeatureTable features, Uint64 seed)
    : mdp_(mdp), features_(std::move(features)) {
  require_few_features(size());
  require_room_for_features("the dense matrix", mdp.pairs(), size(), size());
  job_ = {.seed = seed, .states = mdp.states, .pairs = mdp.pairs(), .columns = size(), .first_pair = mdp.first_pair};
  add_features();
  add_links();
  // Starts give Q̂ about the size of the largest true value.
  const double largest = OptimalValues(mdp).largest_finite_q();
  job_.start_scale = (largest > 0 ? largest : 1) * std::sqrt(static_cast<double>(mdp.pairs()) / size());
}

void ErrorSurface::add_features() {
  job_.features.resize(Int64{job_.stride()} * size());
  Eigen::Map<Eigen::MatrixXd> matrix(job_.features.data(), job_.stride(), size());
  for (int pair = 0; pair < mdp_.pairs(); ++pair) {
    const Site site = site_of_pair(mdp_, features_, mdp_.state_of(pair), pair);
    for_each_feature(features_, site.row,
                     [&](int j, double x) { matrix(pair, site.block * features_.columns + j) = x; });
  }
  for (auto column : matrix.colwise()) {
    lengths_.push_back(column.stableNorm());
    if (lengths_.back() > 0) column /= lengths_.back();
  }
}

void ErrorSurface::add_links() {
  std::vector<std::vector<Link>> arrivals(mdp_.states);
  for (int pair = 0; pair < mdp_.pairs(); ++pair) {
    job_.costs.push_back(mdp_.expected_cost(pair));
    job_.first_successor.push_back(static_cast<int>(job_.successors.size()));
    mdp_.for_each_successor(pair, [&](double chance, int next) {
      job_.successors.push_back({next, mdp_.gamma * chance});
      arrivals[next].push_back({pair, mdp_.gamma * chance});
    });
  }
  job_.first_successor.push_back(static_cast<int>(job_.successors.size()));
  job_.first_arrival = {0};
  double most_inflow = 0;
  for (const std::vector<Link>& links : arrivals) {
    job_.arrivals.insert(job_.arrivals.end(), links.begin(), links.end());
    job_.first_arrival.push_back(static_cast<int>(job_.arrivals.size()));
    double inflow = 0;
    for (const Link& link : links) inflow += link.weight;
    most_inflow = std::max(most_inflow, inflow);
  }
  // In any cone the Jacobian is (I − γP)Φ, with ‖γP‖² at most the largest inflow, and ‖Φ‖² at most d.
  job_.safe_step = 1 / (square(1 + std::sqrt(most_inflow)) * size());
}

std::vector<double> ErrorSurface::from_engine(std::span<const double> scaled) const {
  std::vector<double> weights(size());
  for (int j = 0; j < size(); ++j) weights[j] = lengths_[j] > 0 ? scaled[j] / lengths_[j] : 0;
  return weights;
}

std::vector<double> ErrorSurface::q_values(std::span<const double> weights) const {
  std::vector<double> q(mdp_.pairs());
  for (int pair = 0; pair < mdp_.pairs(); ++pair) {
    const Site site = site_of_pair(mdp_, features_, mdp_.state_of(pair), pair);
    for_each_feature(features_, site.row,
                     [&](int j, double x) { q[pair] += x * weights[site.block * features_.columns + j]; });
  }
  return q;
}

double ErrorSurface::error(std::span<const double> weights) const {
  const std::vector<double> q = q_values(weights);
  std::vector<double> values(mdp_.states + 2);
  for (int state = 0; state < mdp_.states; ++state) {
    if (!mdp_.is_terminal(state))
      values[state] = *std::min_element(q.begin() + mdp_.first_pair[state], q.begin() + mdp_.first_pair[state + 1]);
  }
  for (const int start : mdp_.starts) values[mdp_.restart()] += values[start] / static_cast<double>(mdp_.starts.size());
  double sum = 0;
  for (int state = 0; state < mdp_.states; ++state) {
    mdp_.for_each_q(state, values.data(), [&](int pair, double backed_up) { sum += square(q[pair] - backed_up); });
  }
  return sum / 2;
}

}  // namespace qflip

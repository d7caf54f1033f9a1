#include "host/model/exact/exploring.hpp"

#include <algorithm>

#include "host/model/exact/chain.hpp"

namespace qflip {

// Policy iteration, from the optimal actions.
std::optional<std::vector<double>> best_exploring_q(const Mdp& mdp, const OptimalValues& optimal, double epsilon) {
  std::vector<int> intended = optimal.one_pair_each();
  const Policy policy = with_exploration(
      mdp,
      [&](int state, std::vector<Choice>& choices) {
        if (intended[state] >= 0) choices.push_back({intended[state], 1});
      },
      epsilon);
  std::vector<double> q(mdp.pairs());
  for (int round = 0; round < 1000; ++round) {
    std::vector<double> values = Chain(mdp, policy, true).values();
    const double from_start = values[0];
    if (!std::isfinite(from_start)) break;
    values.erase(values.begin());
    values.insert(values.end(), {0, from_start});  // for the end, and for a restart
    bool improved = false;
    for (int state = 0; state < mdp.states; ++state) {
      if (intended[state] < 0) continue;
      mdp.for_each_q(state, values.data(), [&](int pair, double value) { q[pair] = value; });
      const auto best = std::min_element(q.begin() + mdp.first_pair[state], q.begin() + mdp.first_pair[state + 1]);
      if (!(q[intended[state]] - *best > 1e-10 * std::abs(*best))) continue;
      intended[state] = static_cast<int>(best - q.begin());
      improved = true;
    }
    if (!improved) return q;
  }
  return std::nullopt;
}

}  // namespace qflip

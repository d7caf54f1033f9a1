#include "host/project/target.hpp"

#include <algorithm>
#include <numeric>

#include "host/errors.hpp"
#include "host/exact/chain.hpp"
#include "host/learn/learning.hpp"
#include "host/project/q_file.hpp"

namespace qflip {
namespace {

// Dividing by the largest first keeps the sum finite.
QTable normalised(QTable table) {
  const double largest = std::ranges::max(table.weights);
  for (double& weight : table.weights) weight /= largest;
  const double total = std::accumulate(table.weights.begin(), table.weights.end(), 0.0);
  for (double& weight : table.weights) weight /= total;
  return table;
}

std::vector<double> uniform_weights(const Mdp& mdp) {
  std::vector<double> weights(mdp.states);
  for (int state = 0; state < mdp.states; ++state) weights[state] = mdp.is_terminal(state) ? 0 : 1;
  return weights;
}

}  // namespace

QTable exact_table(const Mdp& mdp, Weighting weighting, double epsilon) {
  const OptimalValues optimal(mdp);
  QTable table{std::vector<double>(mdp.pairs()), uniform_weights(mdp)};
  for (int pair = 0; pair < mdp.pairs(); ++pair) {
    table.q[pair] = optimal.q(pair);
    if (std::isfinite(table.q[pair])) continue;
    throw InputError("{}: state {} risks a dead end, and no features fit an infinite value; use a --gamma below 1",
                     mdp.name, mdp.state_of(pair) + mdp.first_id);
  }
  if (weighting == Weighting::visits) {
    const Chain chain(mdp, with_exploration(mdp, optimal.policy(), epsilon));
    const std::vector<double> shares = chain.visits().shares;
    std::ranges::fill(table.weights, 0);
    for (int node = 1; node < chain.nodes(); ++node) table.weights[chain.state_at(node)] = shares[node];
  }
  return normalised(std::move(table));
}

LearnSettings with_target_defaults(LearnSettings settings) {
  if (!settings.temperature) settings.epsilon = settings.epsilon.value_or(target_epsilon);
  if (!settings.steps) settings.episodes = settings.episodes.value_or(30'000);
  settings.keeps_tables = true;
  return settings;
}

std::vector<QTable> learned_tables(const Mdp& mdp, const SettingResult& learned, Weighting weighting) {
  if (std::ssize(learned.tables) < learned.agents) {
    throw InputError("--alpha: a learner diverged, so there is no table to fit; use a smaller step");
  }
  std::vector<QTable> tables;
  for (const LearnedTable& learner : learned.tables) {
    QTable table{learner.weights, uniform_weights(mdp)};
    for (int state = 0; weighting == Weighting::visits && state < mdp.states; ++state) {
      table.weights[state] = std::accumulate(learner.visits.begin() + mdp.first_pair[state],
                                             learner.visits.begin() + mdp.first_pair[state + 1], 0.0);
    }
    tables.push_back(normalised(std::move(table)));
  }
  return tables;
}

GivenTable read_table(const std::filesystem::path& q, bool maximises, const std::optional<std::string>& weights,
                      const std::filesystem::path& features) {
  const Matrix matrix = read_q_file(q, {.fits = fits_features(features)}).values;
  if (matrix.columns < 2) {
    throw InputError(
        "{}: expected a row for each state and a column for each of 2 or more actions, but found {} rows of {}",
        matrix.source, matrix.rows, matrix.columns);
  }
  std::vector<MdpTransition> transitions;
  transitions.reserve(matrix.values.size());
  for (int state = 0; state < matrix.rows; ++state) {
    for (int action = 0; action < matrix.columns; ++action)
      transitions.push_back({state, action, state, 1, matrix.finite(state, action), true});
  }
  GivenTable given{assemble_mdp(std::move(transitions), maximises)};
  given.mdp.name = matrix.source;
  given.table = {given.mdp.cost, weights ? read_vector(*weights, matrix.rows) : uniform_weights(given.mdp)};
  const std::vector<double>& found = given.table.weights;
  if (std::ssize(found) != matrix.rows) {
    throw InputError("{}: expected {} weights, one for each row of {}, but found {}", *weights, matrix.rows,
                     matrix.source, found.size());
  }
  if (const auto [least, most] = std::ranges::minmax(found); least < 0 || most == 0) {
    throw InputError("{}: expected weights that are not negative and not all zero, but they run from {} to {}",
                     *weights, least, most);
  }
  given.table = normalised(std::move(given.table));
  return given;
}

}  // namespace qflip

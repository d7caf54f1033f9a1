#include "host/experiments/project/target.hpp"

#include <algorithm>
#include <numeric>

#include "host/errors.hpp"
#include "host/experiments/learn/learning.hpp"
#include "host/experiments/project/q_file.hpp"
#include "host/model/exact/chain.hpp"

namespace qflip {
namespace {

// Of a value's size. A learner's update is lost once it is below half an ulp, so with a step of α its value may stall
// about 2⁻⁵³/α from the limit.
constexpr double table_error_share = 1e-11;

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
  for (int state = 0; state < mdp.states; ++state) weights[state] = mdp.has_decision(state) ? 1 : 0;
  return weights;
}

// An empty cell, NaN, or an infinitely bad value marks an action that is not available.
Mdp mdp_of_table(const Matrix& matrix, bool maximises) {
  Mdp mdp{.name = matrix.source,
          .states = static_cast<int>(matrix.rows),
          .maximises = maximises,
          .table_columns = static_cast<int>(matrix.columns)};
  for (int state = 0; state < matrix.rows; ++state) {
    for (int action = 0; action < matrix.columns; ++action) {
      const double cost = mdp.shown(matrix(state, action));
      if (cost == -INFINITY) {
        throw InputError("{}: column {} is an infinitely good {}; an unavailable action is {}, NaN or empty",
                         matrix.where(state), action + 1, maximises ? "reward" : "cost", mdp.shown(INFINITY));
      }
      if (!std::isfinite(cost)) continue;
      mdp.action.push_back(action);
      mdp.cost.push_back(cost);
    }
    mdp.first_pair.push_back(static_cast<int>(mdp.action.size()));
  }
  if (mdp.pairs() == 0) throw InputError("{}: no action is available in any state", matrix.source);
  mdp.next.assign(mdp.pairs(), mdp.end());
  mdp.probability.assign(mdp.pairs(), 1);
  mdp.first_outcome.resize(mdp.pairs() + 1);
  std::iota(mdp.first_outcome.begin(), mdp.first_outcome.end(), 0);
  return mdp;
}

// For each state, and for end() and restart(): the expected total of |cost|, which a value's error is
// relative to. It is |V| itself unless gains and losses cancel.
std::vector<double> value_sizes(const Mdp& mdp, const OptimalValues& optimal) {
  std::vector<double> sizes(mdp.states + 2);
  for (int state = 0; state < std::ssize(sizes); ++state) sizes[state] = std::abs(optimal.value(state));
  if (mdp.track || std::ranges::min(mdp.cost) >= 0 || std::ranges::max(mdp.cost) <= 0) return sizes;
  Mdp absolute = mdp;
  for (double& cost : absolute.cost) cost = std::abs(cost);
  const std::vector<double> totals = Chain(absolute, optimal.policy(), /*every_state=*/true).values();
  // Fair bets that go on for ever have no such total.
  for (int state = 0; state < mdp.states; ++state) {
    if (std::isfinite(totals[state + 1])) sizes[state] = totals[state + 1];
  }
  return sizes;
}

}  // namespace

QTable exact_table(const Mdp& mdp, Weighting weighting, double epsilon) {
  const OptimalValues optimal(mdp);
  const std::vector<double> sizes = value_sizes(mdp, optimal);
  QTable table{std::vector<double>(mdp.pairs()), uniform_weights(mdp)};
  for (int pair = 0; pair < mdp.pairs(); ++pair) {
    table.q[pair] = optimal.q(pair);
    mdp.for_each_outcome(pair, [&](double chance, int next, double cost) {
      table.errors[pair] += table_error_share * chance * (std::abs(cost) + mdp.gamma * sizes[next]);
    });
    if (std::isfinite(table.q[pair])) continue;
    throw InputError("{}: state {} risks a dead end, and no features fit an infinite value; use a `gamma` below 1",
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

double start_value(const Mdp& mdp, const QTable& table) {
  double sum = 0;
  for (std::size_t k = 0; k < mdp.starts.size(); ++k) {
    if (const int start = mdp.starts[k]; !mdp.is_terminal(start))
      sum += mdp.start_weight(k) *
             *std::min_element(table.q.begin() + mdp.first_pair[start], table.q.begin() + mdp.first_pair[start + 1]);
  }
  return sum / static_cast<double>(mdp.starts.size());
}

LearnSettings with_target_defaults(LearnSettings settings) {
  if (!settings.temperature) settings.epsilon = settings.epsilon.value_or(target_epsilon);
  if (!settings.steps) settings.episodes = settings.episodes.value_or(30'000);
  settings.keeps_tables = true;
  return settings;
}

std::vector<QTable> learned_tables(const Mdp& mdp, const SettingResult& learned, Weighting weighting) {
  if (std::ssize(learned.tables) < learned.agents) {
    throw InputError("`alpha`: a learner diverged, so there is no table to fit; use a smaller step");
  }
  std::vector<QTable> tables;
  for (const LearnedTable& learner : learned.tables) {
    QTable table{learner.weights, uniform_weights(mdp)};
    for (int pair = 0; pair < mdp.pairs(); ++pair) table.errors[pair] = table_error_share * std::abs(table.q[pair]);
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
  GivenTable given{mdp_of_table(matrix, maximises)};
  given.table = {given.mdp.cost, weights ? read_vector(*weights, matrix.rows) : uniform_weights(given.mdp)};
  std::vector<double>& found = given.table.weights;
  if (std::ssize(found) != matrix.rows) {
    throw InputError("{}: expected {} weights, one for each row of {}, but found {}", *weights, matrix.rows,
                     matrix.source, found.size());
  }
  if (const auto [least, most] = std::ranges::minmax(found); least < 0 || most == 0) {
    throw InputError("{}: expected weights that are not negative and not all zero, but they run from {} to {}",
                     *weights, least, most);
  }
  for (int state = 0; state < matrix.rows; ++state) {
    if (given.mdp.is_terminal(state)) found[state] = 0;
  }
  if (std::ranges::max(found) == 0) throw InputError("{}: no state that has weight has an available action", *weights);
  given.table = normalised(std::move(given.table));
  return given;
}

}  // namespace qflip

#include "host/model/exact/policy.hpp"

#include <algorithm>
#include <boost/container/small_vector.hpp>
#include <numeric>
#include <span>

#include "host/errors.hpp"
#include "host/input/matrix.hpp"
#include "host/input/text.hpp"

namespace qflip {
namespace {

// CRAAM puts "id" before the name.
std::optional<Int64> column_named(const Matrix& table, const std::string& name) {
  const auto found = std::ranges::find_first_of(table.header, std::array{name, "id" + name});
  return found == table.header.end() ? std::nullopt : std::optional(found - table.header.begin());
}

std::vector<double> read_probabilities(const Mdp& mdp, const Matrix& table) {
  std::vector<double> probabilities(mdp.pairs());
  const auto require = [&](Int64 row, const char* name, Range range, double value) {
    if (!range.contains(value)) range.require(fmt::format("{}: {}", table.where(row), name), value);
  };
  const auto add = [&](Int64 row, int state, double action, double probability) {
    if (probability == 0 || mdp.is_terminal(state)) return;
    require(row, "a probability", {0, 1}, probability);
    const int last = mdp.first_pair[state + 1] - 1;
    const int pair = first_false(mdp.first_pair[state], last, [&](int k) { return mdp.action_of(k) < action; });
    if (mdp.action_of(pair) != action)
      throw InputError("{}: state {} has no action {}", table.where(row), state + mdp.first_id, action);
    probabilities[pair] += probability;
  };
  const auto states = column_named(table, "state");
  const auto actions = column_named(table, "action");
  const auto chances = column_named(table, "probability");
  const int action_count = mdp.actions();
  const bool listed = states && actions;
  if (!listed && (states || actions) && table.columns > 1) {
    throw InputError("{}: has a column named {}, so it needs one named {} too", table.source,
                     states ? "state" : "action", states ? "action" : "state");
  }
  if (!listed && (table.rows != mdp.states || (table.columns != 1 && table.columns != action_count))) {
    throw InputError("{}: expected {} rows, each of one action or of {} probabilities, but found {} rows of {}",
                     table.source, mdp.states, action_count, table.rows, table.columns);
  }
  for (int row = 0; row < table.rows; ++row) {
    if (listed) {
      const double id = table(row, *states);
      require(row, "state", Range::counts(mdp.first_id, mdp.first_id + mdp.states - 1), id);
      add(row, static_cast<int>(id) - mdp.first_id, table(row, *actions), chances ? table(row, *chances) : 1);
    } else if (table.columns == 1) {
      add(row, row, table(row, 0), 1);
    } else {
      for (int action = 0; action < action_count; ++action) add(row, row, action, table(row, action));
    }
  }
  return probabilities;
}

}  // namespace

Policy greedy_policy(const Mdp& mdp, QFunction q, double tie_width) {
  return [&mdp, q = std::move(q), tie_width](int state, std::vector<Choice>& choices) {
    if (mdp.is_terminal(state)) return;
    const int first = mdp.first_pair[state];
    boost::container::small_vector<double, 16> values(mdp.first_pair[state + 1] - first);
    q(state, values.data());
    const double least = std::ranges::min(values);
    for (int k = 0; k < std::ssize(values); ++k) {
      if (!(values[k] > least + tie_width)) choices.push_back({first + k, 0});
    }
    for (Choice& choice : choices) choice.probability = 1.0 / static_cast<double>(choices.size());
  };
}

Policy greedy_policy(const Mdp& mdp, const std::vector<double>& q_by_pair, double tie_width) {
  const auto q = [&](int state, double* values) {
    std::copy(q_by_pair.begin() + mdp.first_pair[state], q_by_pair.begin() + mdp.first_pair[state + 1], values);
  };
  return greedy_policy(mdp, q, tie_width);
}

Policy random_policy(const Mdp& mdp) {
  return greedy_policy(mdp, [](int, double*) {}, 0);
}

Policy with_exploration(const Mdp& mdp, Policy policy, double epsilon) {
  if (epsilon == 0) return policy;
  return [&mdp, policy = std::move(policy), epsilon](int state, std::vector<Choice>& choices) {
    std::vector<Choice> intended;
    policy(state, intended);
    const int first = mdp.first_pair[state];
    const int count = mdp.first_pair[state + 1] - first;
    for (int k = 0; k < count; ++k) choices.push_back({first + k, epsilon / count});
    for (const Choice& choice : intended)
      choices[choice.pair - first].probability += (1 - epsilon) * choice.probability;
  };
}

Policy read_policy(const Mdp& mdp, const std::filesystem::path& path) {
  const Expected expected{
      .rows = {mdp.states}, .gaps = Gaps::allowed, .named = {"state", "action", "probability", "idstate", "idaction"}};
  return policy_of_table(mdp, read_expected_matrix(path, expected));
}

Policy policy_of_table(const Mdp& mdp, const Matrix& table) {
  std::vector<double> probabilities = read_probabilities(mdp, table);
  for (int state = 0; state < mdp.states; ++state) {
    const std::span own(probabilities.begin() + mdp.first_pair[state],
                        probabilities.begin() + mdp.first_pair[state + 1]);
    const double total = std::accumulate(own.begin(), own.end(), 0.0);
    if (!own.empty() && std::abs(total - 1) > probability_tolerance) {
      throw InputError("{}: the probabilities of state {} sum to {:.8g}, not to 1", table.source, state + mdp.first_id,
                       total);
    }
    for (double& probability : own) probability /= total;
  }
  return [&mdp, probabilities = std::move(probabilities)](int state, std::vector<Choice>& choices) {
    for (int pair = mdp.first_pair[state]; pair < mdp.first_pair[state + 1]; ++pair) {
      if (probabilities[pair] > 0) choices.push_back({pair, probabilities[pair]});
    }
  };
}

}  // namespace qflip

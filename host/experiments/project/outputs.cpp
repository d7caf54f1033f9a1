#include "host/experiments/project/outputs.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "host/experiments/state_columns.hpp"

namespace qflip {
namespace {

// One spelling for each number, however it was typed.
std::string parameter_label(const std::string& text) {
  std::vector<double> numbers;
  for (const std::string_view part : split(text, '/')) numbers.push_back(to_number(trim(part)).value_or(0));
  return fmt::format("{}", fmt::join(numbers, "/"));
}

}  // namespace

Table damage_table(const Mdp& mdp, const std::vector<ProjectResult>& results, std::optional<double> optimal_value) {
  static constexpr std::array<std::array<const char*, 2>, measure_count> names = {
      {{"rel_sq_error_mean", "rel_sq_error_se"},
       {"rel_rmse_mean", "rel_rmse_se"},
       {"flip_mean", "flip_se"},
       {"tied_mean", "tied_se"},
       {"changed_mean", "changed_se"},
       {"regret_over_mean", "regret_over_se"},
       {"all_kept", "all_kept_se"},
       {"never_finish", "never_finish_se"},
       {"may_not_finish", "may_not_finish_se"}}};
  std::vector<Int64> settings;
  for (Int64 setting = 0; setting < std::ssize(results); ++setting) {
    if (results[setting].trials > 0) settings.push_back(setting);
  }
  return {std::ssize(settings), [&mdp, &results, settings, optimal_value, can_end = mdp.can_end()](Int64 index) {
            const Int64 setting = settings[index];
            const ProjectResult& result = results[setting];
            Row row = {{"d", result.d}, {"trials", result.trials}, {"rank_min", result.rank_min}};
            const bool evaluated = !mdp.starts.empty();
            for (int k = 0; k < (evaluated ? measure_count : static_cast<int>(Measure::never_finish)); ++k) {
              const bool applies = can_end || k < static_cast<int>(Measure::never_finish);
              row.emplace_back(names[k][0], applies ? Cell(result.estimates[k].mean) : Cell());
              row.emplace_back(names[k][1], applies ? Cell(result.estimates[k].se) : Cell());
            }
            if (evaluated) row.emplace_back("policy_value_median", mdp.shown(result.policy_value_median));
            for (const char* name : {"width", "tilings", "tiles", "degree", "order"}) {
              if (result.spec.parameters.contains(name))
                row.emplace_back(name, parameter_label(result.spec.parameters.at(name)));
            }
            row.insert(row.end(),
                       {{"setting", setting}, {"regret_mean", result.regret.mean}, {"regret_se", result.regret.se}});
            if (optimal_value) row.emplace_back("optimal_value", mdp.shown(*optimal_value));
            return row;
          }};
}

Table fitted_q_table(const Mdp& mdp, const QTable& table, const std::vector<ProjectResult>& results) {
  constexpr Int64 most_rows = 10'000'000;
  std::vector<int> settings;
  for (int setting = 0; setting < std::ssize(results) && std::ssize(settings) < most_rows / mdp.pairs(); ++setting) {
    if (!results[setting].only_fit.q.empty()) settings.push_back(setting);
  }
  return {std::ssize(settings) * mdp.pairs(), [&, settings](Int64 index) {
            const int setting = settings[index / mdp.pairs()];
            const auto pair = static_cast<int>(index % mdp.pairs());
            return Row{{"state", mdp.state_of(pair) + mdp.first_id},
                       {"action", mdp.action_of(pair)},
                       {"q", mdp.shown(results[setting].only_fit.q[pair])},
                       {"target_q", mdp.shown(table.q[pair])},
                       {"setting", setting}};
          }};
}

std::vector<Row> worst_states(const Mdp& mdp, const QTable& table, const Fit& fit, double regret_threshold) {
  constexpr std::size_t most_listed = 1000;
  const DamageMeter meter(mdp, table, regret_threshold);
  std::vector<std::pair<int, StateDamage>> states;
  for (int state = 0; state < mdp.states; ++state) {
    if (!mdp.is_terminal(state)) states.emplace_back(state, meter.at_state(state, fit));
  }
  std::ranges::stable_sort(states, std::greater{}, [&](const auto& entry) {
    const double regret = entry.second.regret;
    return std::tuple(table.weights[entry.first] * regret, regret, entry.second.flip);
  });
  std::vector<Row> rows;
  for (const auto& [state, damage] : std::span(states).first(std::min(states.size(), most_listed))) {
    const auto best_in = [&, own = state](const auto& values) {
      return mdp.action_of(first_greedy_pair(mdp, intervals_at(mdp, values, own), own));
    };
    Row& row = rows.emplace_back(state_columns(mdp, state));
    row.insert(row.end(), {{"weight", table.weights[state]},
                           {"best_action", best_in(table)},
                           {"fitted_action", best_in(fit)},
                           {"changed", damage.changed},
                           {"regret", damage.regret},
                           {"flip", damage.flip}});
  }
  return rows;
}

}  // namespace qflip

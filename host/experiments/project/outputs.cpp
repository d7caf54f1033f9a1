#include "host/experiments/project/outputs.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "host/experiments/state_columns.hpp"

namespace qflip {
namespace {

// Spelled from its numbers, so that none of the user's text reaches a script.
std::string parameter_label(const std::string& text) {
  std::vector<double> numbers;
  for (const std::string_view part : split(text, '/')) numbers.push_back(to_number(trim(part)).value_or(0));
  return fmt::format("{}", fmt::join(numbers, "/"));
}

struct Axis {
  std::string name;
  std::vector<std::string> labels;

  [[nodiscard]] std::string tics() const {
    std::vector<std::string> marks;
    for (std::size_t k = 0; k < labels.size(); k += divide_up<std::size_t>(labels.size(), 14))
      marks.push_back(fmt::format(R"("{}" {})", labels[k], k));
    return fmt::format("({})", fmt::join(marks, ", "));
  }
};

// The parameters that take more than one value, the slowest first.
std::vector<Axis> varying_axes(const std::vector<FeatureSpec>& specs) {
  std::vector<Axis> axes;
  for (const auto& [name, unused] : specs.front().parameters) {
    Axis axis{name};
    for (const FeatureSpec& spec : specs) {
      const std::string label = parameter_label(spec.parameters.at(name));
      if (std::ranges::find(axis.labels, label) == axis.labels.end()) axis.labels.push_back(label);
    }
    if (axis.labels.size() > 1) axes.push_back(axis);
  }
  return axes;
}

struct Shown {
  const char* column;
  const char* se;
  std::string title;
};

Plot heat_map(const Shown& shown, const Axis& down, const Axis& across) {
  return {fmt::format("heat_{}", shown.column),
          fmt::format(R"gp(set title "{0}"
set xlabel "{1}"
set ylabel "{2}"
set xtics {3}
set ytics {4}
set xrange [-0.5:{5} - 0.5]
set yrange [-0.5:{6} - 0.5]
set cbrange [0:1]
set palette defined (0 "#FFFFE5", 1 "#FEC44F", 2 "#EC7014", 3 "#A63603")
unset grid
set style fill solid noborder
across(k) = int(k) % {5}
down(k) = int(k) / {5}
plot "results.csv" using (across(column("setting"))):(down(column("setting"))):(0.5):(0.5):"{7}" with boxxyerror fillcolor palette notitle, \
     "" using (across(column("setting"))):(down(column("setting"))):({5} * {6} <= 150 ? sprintf("%.2f", column("{7}")) : "") with labels notitle)gp",
                      shown.title, across.name, down.name, across.tics(), down.tics(), across.labels.size(),
                      down.labels.size(), shown.column)};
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

std::vector<Plot> project_plots(const Mdp& mdp, const std::vector<FeatureSpec>& specs, double regret_threshold) {
  std::vector<Shown> shown = {{"rel_sq_error_mean", "rel_sq_error_se", "Squared error"},
                              {"flip_mean", "flip_se", "Pairs flipped"},
                              {"changed_mean", "changed_se", "Action changed"},
                              {"regret_over_mean", "regret_over_se", fmt::format("Regret > {}", regret_threshold)}};
  if (!mdp.starts.empty() && mdp.can_end()) shown.push_back({"never_finish", "never_finish_se", "Never finishes"});
  const std::vector<Axis> axes = varying_axes(specs);
  if (axes.size() == 2)
    return {heat_map(shown[2], axes[0], axes[1]), heat_map(shown[shown.size() == 5 ? 4 : 3], axes[0], axes[1])};

  std::vector<std::string> parts;
  Axis bars;
  for (const auto& [column, se, title] : shown) {
    const std::string x = axes.empty() ? fmt::format("({})", bars.labels.size()) : R"("setting")";
    const std::string rows = fmt::format(R"("results.csv" using {}:"{}")", x, column);
    bars.labels.push_back(title);
    parts.push_back(fmt::format("{} with {} linetype {} {}", rows, axes.empty() ? "boxes" : "linespoints",
                                bars.labels.size(), axes.empty() ? "notitle" : fmt::format(R"(title "{}")", title)));
    parts.push_back(
        fmt::format(R"({0}:(strcol("{1}") eq "" ? 0 : 1.96 * column("{1}")) with yerrorbars linetype {2} notitle)",
                    rows, se, axes.empty() ? 8 : bars.labels.size()));
  }
  const Axis& axis = axes.empty() ? bars : axes.front();
  return {{"damage",
           fmt::format("set title \"What the fit does to the policy; 95% intervals\"\nset xlabel \"{}\"\nset ylabel "
                       "\"Share\"\nset xtics {}\nset xrange [-0.5:{}]\nset yrange [0:1.02]\n"
                       "set boxwidth 0.6\nset style fill solid 0.7 noborder\n{}",
                       axis.name, axis.tics(), static_cast<double>(axis.labels.size()) - 0.5, plot_series(parts)),
           820}};
}

}  // namespace qflip

#include "host/experiments/learn/outputs.hpp"

#include <algorithm>
#include <numeric>

#include "host/statistics.hpp"

namespace qflip {
namespace {

Cell cell_if(bool applies, Cell cell) { return applies ? std::move(cell) : Cell(); }

Cell alpha_cell(Contender contender) {
  return cell_if(contender.problem->settings.rule_has(Trait::step_size), contender.setting().alpha);
}

// A rule that bootstraps without a trace has λ = 0.
Cell lambda_cell(Contender contender) {
  const FixedPoint kind = rule_info(contender.problem->job.algorithm).fixed_point;
  return cell_if(kind != FixedPoint::projection && kind != FixedPoint::n_step, contender.setting().lambda);
}

Cell decay_cell(Contender contender) {
  return cell_if(contender.setting().alpha_decay > 0, contender.setting().alpha_decay);
}

Cell eta_cell(Contender contender) {
  return cell_if(contender.problem->settings.rule_has(Trait::eta), contender.setting().eta);
}

Cell n_step_cell(Contender contender) {
  return cell_if(contender.problem->settings.rule_has(Trait::n_step), contender.setting().n_step);
}

Cell decay_clock_cell(Contender contender) {
  const LearnJob& job = contender.problem->job;
  if (contender.setting().alpha_decay == 0) return {};
  if (job.rules.decays_by_episode) return "episode";
  return job.features.kind == FeatureKind::tabular ? "visit" : "step";
}

Cell mean_of(const RunningVariance& spread) { return cell_if(spread.count > 0, spread.mean); }
Cell shown_mean_of(const Mdp& mdp, const RunningVariance& spread) {
  return cell_if(spread.count > 0, mdp.shown(spread.mean));
}

// The expected update may overflow.
Cell finite_cell(double value) { return cell_if(std::isfinite(value), value); }

void append(Row& row, std::initializer_list<Row::value_type> cells) { row.insert(row.end(), cells); }

// Scripts may read the columns by place, so new ones go at the end.
Row curve_row(Contender contender, const SettingResult& result, Int64 setting, Int64 point) {
  const LearnProblem& problem = *contender.problem;
  const Mdp& mdp = problem.mdp;
  const ExactOutcome& exact = problem.exact[contender.index];
  const PointTally& tally = result.points[point];
  Row row = {{"algo", std::string(rule_info(problem.job.algorithm).name)},
             {"alpha", alpha_cell(contender)},
             {"lambda", lambda_cell(contender)},
             {"at", problem.points()[point]},
             {"agents", result.agents},
             {"diverged", result.agents - static_cast<Int64>(tally.rmse.count)},
             {"rmse_mean", mean_of(tally.rmse)},
             {"rmse_se", standard_error(tally.rmse)},
             {"rmse_best", problem.rmse_best},
             {"rmse_fixed_point", exact.fixed_point < 0 ? Cell() : Cell(problem.rmse_fixed_point[exact.fixed_point])}};
  if (problem.controls()) {
    const GreedyTally& greedy = result.greedy[point];
    const double stuck = static_cast<double>(greedy.may_not_finish) / static_cast<double>(greedy.evaluated);
    append(row, {{"return_mean", shown_mean_of(mdp, tally.episode_cost)},
                 {"greedy_value_mean", shown_mean_of(mdp, greedy.value)},
                 {"greedy_never_finish", cell_if(problem.can_end && greedy.evaluated > 0, stuck)},
                 {"return_se", standard_error(tally.episode_cost)},
                 {"greedy_value_se", standard_error(greedy.value)},
                 {"greedy_agents", greedy.evaluated}});
  } else {
    append(row, {{"distance_mean", mean_of(tally.distance)}, {"distance_se", standard_error(tally.distance)}});
  }
  append(row, {{"alpha_decay", decay_cell(contender)},
               {"rank", problem.rank},
               {"setting", setting},
               {"alpha_decay_by", decay_clock_cell(contender)}});
  if (problem.controls()) row.emplace_back("return_agents", static_cast<Int64>(tally.episode_cost.count));

  // Learners that an earlier release saved have no means over the run.
  const PointTally& so_far = tally.rmse_run.count == tally.rmse.count ? tally : PointTally();
  append(row, {{"env", mdp.name},
               {"features", problem.features_label},
               {"eta", eta_cell(contender)},
               {"n_step", n_step_cell(contender)},
               {"rmse_run_mean", mean_of(so_far.rmse_run)},
               {"rmse_run_se", standard_error(so_far.rmse_run)},
               {"rmspbe_mean", mean_of(tally.rmspbe)},
               {"rmspbe_se", standard_error(tally.rmspbe)},
               {"rmse_start", problem.rmse_start ? Cell(problem.rmse_start) : mean_of(result.start)},
               {"hidden", cell_if(problem.settings.hidden > 0, problem.settings.hidden)}});
  if (problem.controls()) {
    append(row, {{"return_run_mean", shown_mean_of(mdp, so_far.episode_cost_run)},
                 {"return_run_se", standard_error(so_far.episode_cost_run)},
                 {"optimal_value", mdp.shown(problem.start_value)}});
    return row;
  }
  append(row, {{"rmspbe_agents", static_cast<Int64>(tally.rmspbe.count)}, {"growth_rate", exact.growth_rate}});
  if (problem.settings.weight_curves)
    row.emplace_back("rmse_expected", exact.expected_rmse.empty() ? Cell() : finite_cell(exact.expected_rmse[point]));
  return row;
}

// A network has H weights for each input and H biases, then for each output H weights and a bias.
Int64 count_weights(const LearnProblem& problem) {
  const FeatureTable& features = problem.job.features;
  const Int64 hidden = problem.settings.hidden;
  return hidden > 0 ? (features.columns + 1) * hidden + features.blocks() * (hidden + 1) : problem.feature_count;
}

// A weight as the user knows it. The engine pads its rows, and least squares leaves dependent features at zero.
RunningVariance weight_at(const LearnProblem& problem, const RunningVariance* weights, Int64 index) {
  const FeatureTable& features = problem.job.features;
  if (const Int64 hidden = problem.settings.hidden; hidden > 0) {
    const Int64 first_output = (features.columns + 1) * hidden;
    const Int64 beyond = index - first_output;
    if (beyond >= 0) return weights[first_output + beyond / (hidden + 1) * 2 * hidden + beyond % (hidden + 1)];
    // Negating the output layer alone negates a network's value, so the input layer is shown as it is.
    return {weights[index].count, problem.mdp.shown(weights[index].mean), weights[index].sq_deviations};
  }
  const int columns = problem.feature_count / features.blocks();
  const RunningVariance* copy = weights + index / columns * features.stride();
  if (problem.kept_columns.empty()) return copy[index % columns];
  const auto kept = std::ranges::lower_bound(problem.kept_columns, index % columns);
  if (kept == problem.kept_columns.end() || *kept != index % columns) return {weights[0].count, 0, 0};
  return copy[kept - problem.kept_columns.begin()];
}

// Joins make(contender, result, setting) for the settings that have any learners.
template <class Make>
Table by_setting(const std::vector<Contender>& contenders, const std::vector<SettingResult>& results, Make make) {
  std::vector<Table> parts;
  for (Int64 setting = 0; setting < std::ssize(results); ++setting) {
    if (results[setting].agents > 0) parts.push_back(make(contenders[setting], results[setting], setting));
  }
  return join_tables(std::move(parts));
}

}  // namespace

Table join_tables(std::vector<Table> parts) {
  std::vector<Int64> first_row = {0};
  for (const Table& part : parts) first_row.push_back(first_row.back() + part.rows);
  return {first_row.back(), [first_row, parts = std::move(parts)](Int64 index) {
            const Int64 part = std::ranges::upper_bound(first_row, index) - first_row.begin() - 1;
            return parts[part].row(index - first_row[part]);
          }};
}

Row setting_columns(Contender contender) {
  return {{"algo", std::string(rule_info(contender.problem->job.algorithm).name)},
          {"features", contender.problem->features_label},
          {"alpha", alpha_cell(contender)},
          {"lambda", lambda_cell(contender)},
          {"alpha_decay", decay_cell(contender)},
          {"eta", eta_cell(contender)},
          {"n_step", n_step_cell(contender)}};
}

Table curve_table(const std::vector<Contender>& contenders, const std::vector<SettingResult>& results) {
  return by_setting(contenders, results, [](Contender contender, const SettingResult& result, Int64 setting) {
    return Table{std::ssize(result.points),
                 [=, &result](Int64 point) { return curve_row(contender, result, setting, point); }};
  });
}

Table weight_table(const std::vector<Contender>& contenders, const std::vector<SettingResult>& results) {
  return by_setting(contenders, results, [](Contender contender, const SettingResult& result, Int64 setting) {
    return Table{count_weights(*contender.problem), [=, &result](Int64 index) {
                   const RunningVariance weight = weight_at(*contender.problem, result.weights.data(), index);
                   return Row{{"alpha", alpha_cell(contender)},
                              {"lambda", lambda_cell(contender)},
                              {"feature", index},
                              {"weight_mean", shown_mean_of(contender.problem->mdp, weight)},
                              {"weight_se", standard_error(weight)},
                              {"setting", setting}};
                 }};
  });
}

Table weight_curve_table(const std::vector<Contender>& contenders, const std::vector<SettingResult>& results) {
  return by_setting(contenders, results, [](Contender contender, const SettingResult& result, Int64 setting) {
    const LearnProblem& problem = *contender.problem;
    const Int64 count = problem.feature_count;
    return Table{
        std::ssize(result.points) * count, [=, &problem, &result](Int64 index) {
          const Int64 point = index / count;
          const RunningVariance weight =
              weight_at(problem, &result.weight_curves[point * result.weights.size()], index % count);
          const std::vector<double>& expected = problem.exact[contender.index].expected_weights;
          return Row{{"setting", setting},
                     {"at", problem.points()[point]},
                     {"feature", index % count},
                     {"weight_mean", shown_mean_of(problem.mdp, weight)},
                     {"weight_se", standard_error(weight)},
                     {"weight_expected", expected.empty() ? Cell() : finite_cell(problem.mdp.shown(expected[index]))}};
        }};
  });
}

Table curves_of(const std::vector<int>& settings, const Table& curves, Int64 points) {
  return {std::ssize(settings) * points,
          [=, &curves](Int64 index) { return curves.row(settings[index / points] * points + index % points); }};
}

Table sensitivity_table(const std::vector<Contender>& contenders, const Table& curves) {
  std::vector<int> order(contenders.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](int setting) {
    const Contender contender = contenders[setting];
    return std::tuple(setting - contender.index, contender.setting().lambda, contender.setting().alpha);
  });
  const Int64 points = curves.rows / std::ssize(order);
  return {std::ssize(order), [=, &curves](Int64 index) { return curves.row((order[index] + 1) * points - 1); }};
}

}  // namespace qflip

#include "host/experiments/learn/learned_values.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "host/model/features/features.hpp"

namespace qflip {
namespace {

Row value_row(const LearnProblem& problem, int index, const SettingResult& result, const std::vector<double>& weights,
              Int64 target) {
  const Mdp& mdp = problem.mdp;
  const auto [site, share, truth] = problem.targets[target];
  const bool by_pair = problem.controls() && problem.job.features.copies == 0;
  Row row = {{"state", (by_pair ? mdp.state_of(site.row) : site.row) + mdp.first_id}};
  if (problem.controls()) row.emplace_back("action", by_pair ? mdp.action_of(site.row) : site.block);
  double learned = NAN;
  if (problem.settings.hidden == 0 && result.weights[0].count > 0)
    learned = linear_value(problem.job.features, site, weights);
  if (!result.values.empty() && result.values[target].count == result.weights[0].count && result.weights[0].count > 0)
    learned = result.values[target].mean;
  const int fixed_point = problem.exact[index].fixed_point;
  row.insert(row.end(),
             {{"mu", share},
              {"true_value", mdp.shown(truth)},
              {"best_fit", problem.best_fit.empty() ? Cell() : Cell(mdp.shown(problem.best_fit[target]))},
              {"fixed_point", fixed_point < 0 ? Cell() : Cell(mdp.shown(problem.fixed_points[fixed_point][target]))},
              {"learned_mean", std::isnan(learned) ? Cell() : Cell(mdp.shown(learned))}});
  return row;
}

}  // namespace

std::vector<int> settings_with_values(const Standings& standings) {
  const Int64 visited = standings.contenders[0].problem->visited;
  std::vector<int> settings = standings.order;
  settings.resize(std::clamp<Int64>(learn_limits::result_rows / visited, 1, std::ssize(settings)));
  std::ranges::sort(settings);
  return settings;
}

Table value_table(const LearnComparison& comparison, const Standings& standings, const std::vector<int>& settings) {
  const auto first = comparison.whole(*standings.contenders[settings[0]].problem);
  const Int64 visited = first->visited;
  std::vector<int> by_state(visited);
  std::iota(by_state.begin(), by_state.end(), 0);
  std::ranges::stable_sort(by_state, {}, [&](int target) { return first->targets[target].site.row; });
  auto row_at = [&, visited, by_state, latest = -1, weights = std::vector<double>()](Int64 index) mutable {
    const int setting = settings[index / visited];
    const SettingResult& result = standings.results[setting];
    if (std::exchange(latest, setting) != setting) weights = mean_weights(result);
    const auto [problem, own] = standings.contenders[setting];
    Row row = value_row(*comparison.whole(*problem), own, result, weights, by_state[index % visited]);
    row.emplace(row.begin(), "setting", setting);
    return row;
  };
  return {std::ssize(settings) * visited, std::move(row_at)};
}

std::vector<double> mean_weights(const SettingResult& result) {
  std::vector<double> weights(result.weights.size());
  std::ranges::transform(result.weights, weights.begin(), &RunningVariance::mean);
  return weights;
}

Array feature_array(const std::shared_ptr<const LearnProblem>& problem) {
  const FeatureTable& features = problem->given_features();
  Array array{.rows = features.rows, .columns = features.columns, .values = {problem, features.values.data()}};
  if (features.kind == FeatureKind::dense) {
    array.row_stride = features.stride();
  } else if (features.kind == FeatureKind::sparse) {
    array.first_entry.assign(features.first_entry.begin(), features.first_entry.end());
    array.column_of = features.column;
  } else {
    array.values = Array::dense(std::vector<double>(features.rows, 1)).values;
    array.first_entry.resize(features.rows + 1);
    array.column_of.resize(features.rows);
    std::iota(array.first_entry.begin(), array.first_entry.end(), 0);
    std::iota(array.column_of.begin(), array.column_of.end(), 0);
  }
  return array;
}

}  // namespace qflip

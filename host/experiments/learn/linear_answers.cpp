#include "host/experiments/learn/linear_answers.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "host/errors.hpp"
#include "host/experiments/learn/bellman_error.hpp"
#include "host/experiments/learn/fixed_points.hpp"
#include "host/experiments/learn/policies.hpp"
#include "host/model/features/features.hpp"

namespace qflip {

// Empty if the features are too many.
struct BestFits {
  std::string features;
  std::optional<Projection> under_mu;
  std::optional<Projection> uniform;  // if that is the reported weighting

  [[nodiscard]] const Projection& reported() const { return uniform ? *uniform : *under_mu; }
};

namespace {

using Values = std::vector<double>;

// A table fits anything, so few questions about it need a basis.
std::shared_ptr<const BestFits> fit_table(const LearnProblem& problem) {
  Projection exact{.blocks = {{}}, .rank = static_cast<int>(problem.visited)};
  for (const Probe& target : problem.targets) {
    exact.fitted.push_back(target.truth);
    exact.blocks[0].independent.push_back(target.site.row);
  }
  std::ranges::sort(exact.blocks[0].independent);
  return std::make_shared<const BestFits>(BestFits{"", std::move(exact)});
}

std::shared_ptr<const BestFits> find_best_fits(SharedAnswers& shared, const LearnProblem& problem) {
  const FeatureTable& features = problem.job.features;
  if (features.kind == FeatureKind::tabular && !table_needs_basis(problem)) return fit_table(problem);
  const std::string& name = problem.features_label;
  if (shared.fits && shared.fits->features == name) return shared.fits;
  shared.fits.reset();
  BestFits fits{name, project_values(features, problem.targets)};
  if (problem.settings.error_weighting == ErrorWeighting::uniform)
    fits.uniform = project_values(features, problem.job.probes);
  return shared.fits = std::make_shared<const BestFits>(std::move(fits));
}

// Least squares needs an invertible matrix, so it keeps the columns that span the rest at the probes. The others'
// weights stay zero.
void keep_columns(std::vector<int> columns, const std::vector<Probe>& probes, LearnProblem& problem) {
  LearnJob& job = problem.job;
  problem.kept_columns = std::move(columns);
  const bool drops_some = std::ssize(problem.kept_columns) < job.features.columns;
  if (drops_some || job.features.kind == FeatureKind::tabular) {
    FeatureTable kept = select_columns(job.features, problem.kept_columns);
    kept.copies = job.features.copies;
    problem.all_features = std::exchange(job.features, std::move(kept));
  }
  job.ridge.resize(job.features.columns);
  for (const Probe& probe : probes) {
    for_each_feature(job.features, probe.site.row,
                     [&](int j, double x) { job.ridge[j] += problem.settings.ridge * probe.weight * x * x; });
  }
  for (double& ridge : job.ridge) ridge = std::max(ridge, 1e-300);
}

[[noreturn]] void refuse_least_squares(const LearnProblem& problem) {
  throw InputError("`features`: {} has too many for {}, which holds a dense matrix of them; use fewer, or `algo` {}",
                   quote(problem.settings.features.text), rule_info(problem.settings.algorithm).name,
                   problem.controls() ? "q" : "td");
}

void prepare_lstd(const std::optional<Projection>& projection, LearnProblem& problem) {
  if (!projection || projection->rank > learn_limits::least_squares_features) refuse_least_squares(problem);
  keep_columns(projection->blocks[0].independent, problem.targets, problem);
}

// A learner in control may go where μ does not, so here every row of the features counts alike.
void prepare_batch_rule(LearnProblem& problem) {
  const FeatureTable& features = problem.job.features;
  if (problem.feature_count > learn_limits::batch_features) refuse_least_squares(problem);
  std::vector<Probe> rows;
  for (int row = 0; row < features.rows; ++row) rows.push_back({{row}, 1.0 / features.rows, 0});
  std::vector<int> columns(features.columns);
  std::iota(columns.begin(), columns.end(), 0);
  if (features.kind != FeatureKind::tabular) {
    if (const auto projection = project_values(features, rows)) columns = projection->blocks[0].independent;
  }
  keep_columns(std::move(columns), rows, problem);
}

// With a basis U that is orthonormal under the probes' weights D, ‖Φw − V‖² = ‖UᵀDΦw − UᵀDV‖² + rmse_best². So the rows
// of UᵀDΦ, added to the features, measure the error with one probe for each dimension and not for each state.
void compress_probes(const Projection& projection, std::vector<Values>& fixed_points, LearnProblem& problem) {
  using RowMajor = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  LearnJob& job = problem.job;
  FeatureTable& features = job.features;
  const Int64 stride = features.stride();
  std::vector<Probe> probes;
  std::vector<double> added_rows;
  std::vector<Values> compressed(fixed_points.size());
  for (const FeatureBlock& block : projection.blocks) {
    const Int64 size = std::ssize(block.probes);
    Eigen::VectorXd shares(size);
    RowMajor visited(size, stride);
    for (Int64 i = 0; i < size; ++i) {
      const Probe& probe = job.probes[block.probes[i]];
      shares[i] = probe.weight;
      std::copy_n(&features.values[probe.site.row * stride], stride, visited.row(i).data());
    }
    const Eigen::MatrixXd dual = block.basis.transpose() * shares.asDiagonal();
    // Features near dependence leave U too far from orthonormal for this.
    if (!(dual * block.basis).isIdentity(1e-10)) return;
    const auto coordinates = [&](const Values& values) {
      return Eigen::VectorXd(dual * Eigen::Map<const Eigen::VectorXd>(values.data(), std::ssize(values))(block.probes));
    };
    for (const double truth : coordinates(projection.fitted)) {
      probes.push_back({{features.rows + static_cast<int>(probes.size()), block.block}, 1, truth});
    }
    for (std::size_t k = 0; k < fixed_points.size(); ++k) {
      for (const double value : coordinates(fixed_points[k])) compressed[k].push_back(value);
    }
    const RowMajor rows = dual * visited;
    added_rows.insert(added_rows.end(), rows.data(), rows.data() + rows.size());
  }
  features.values.insert(features.values.end(), added_rows.begin(), added_rows.end());
  job.probes = std::move(probes);
  job.sq_error_floor = square(problem.rmse_best.value());
  fixed_points = std::move(compressed);
}

}  // namespace

void add_linear_answers(SharedAnswers& shared, LearnProblem& problem) {
  LearnJob& job = problem.job;
  const Policies& policies = *shared.policies;
  const std::shared_ptr<const BestFits> fits = find_best_fits(shared, problem);
  if (problem.controls()) add_control_fixed_point(problem);
  if (is_least_squares(job.algorithm))
    problem.controls() ? prepare_batch_rule(problem) : prepare_lstd(fits->under_mu, problem);
  if (!fits->under_mu) return;
  const Projection& projection = *fits->under_mu;
  problem.rank = projection.rank;
  problem.misfit = weighted_error(problem.targets, projection.fitted);
  problem.best_fit = fits->reported().fitted;
  problem.rmse_best = weighted_error(job.probes, problem.best_fit);

  std::vector<Values> at_probes;
  if (!problem.controls()) {
    const FixedPoints chain(policies.evaluated(), policies.evaluated_shares(), job.rules.gamma);
    add_evaluation_fixed_points(policies, chain, projection, problem);
    if (problem.settings.measures_rmspbe) add_bellman_error(chain, projection, problem);
    at_probes = problem.fixed_points;
  }
  for (const Values& values : problem.fixed_points)
    problem.rmse_fixed_point.push_back(weighted_error(job.probes, values));
  if (job.features.kind == FeatureKind::dense && projection.rank < problem.visited)
    compress_probes(fits->reported(), at_probes, problem);
  for (const Values& values : at_probes) job.fixed_points.insert(job.fixed_points.end(), values.begin(), values.end());
}

}  // namespace qflip

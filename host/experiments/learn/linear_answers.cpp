#include "host/experiments/learn/linear_answers.hpp"

#include <algorithm>
#include <map>

#include "host/errors.hpp"
#include "host/model/exact/fixed_point.hpp"
#include "host/model/exact/projection.hpp"
#include "host/model/features/features.hpp"

namespace qflip {
namespace {

using Values = std::vector<double>;

// A table fits anything, and only the residual gradient needs its basis.
std::optional<Projection> best_fit(const LearnProblem& problem) {
  const FeatureTable& features = problem.job.features;
  if (features.kind == FeatureKind::tabular && problem.settings.algorithm != Algorithm::residual) {
    Projection exact{.blocks = {{}}, .rank = static_cast<int>(problem.targets.size())};
    for (const Probe& target : problem.targets) {
      exact.fitted.push_back(target.truth);
      exact.blocks[0].independent.push_back(target.site.row);
    }
    std::ranges::sort(exact.blocks[0].independent);
    return exact;
  }
  return project_values(features, problem.targets);
}

// One for each distinct λ. Rules that regress on the true value or the return converge to the projection.
std::vector<Values> find_fixed_points(const FixedPoints& chain, const Projection& projection, LearnJob& job) {
  const bool exact = projection.rank == std::ssize(projection.fitted);
  const Eigen::MatrixXd& basis = projection.blocks[0].basis;
  std::vector<Values> fixed_points;
  std::map<double, int> index_of;
  for (LearnerSetting& setting : job.settings) {
    const auto [entry, fresh] = index_of.try_emplace(setting.lambda, fixed_points.size());
    setting.fixed_point = entry->second;
    if (!fresh) continue;
    if (job.algorithm == Algorithm::residual) {
      fixed_points.push_back(chain.of_residual_gradient(basis));
    } else {
      const bool projects = exact || job.algorithm < Algorithm::td || setting.lambda == 1;
      fixed_points.push_back(projects ? projection.fitted : chain.of_td(basis, setting.lambda));
    }
  }
  return fixed_points;
}

// LSTD needs an invertible matrix, so it keeps features that span the rest, and the others' weights stay zero.
void prepare_least_squares(const std::optional<Projection>& projection, LearnProblem& problem) {
  LearnJob& job = problem.job;
  if (!projection || projection->rank > learn_limits::least_squares_features) {
    throw InputError(
        "`features`: {} has too many for lstd and rlstd, which hold a dense matrix of them; use fewer, or `algo` td",
        quote(problem.settings.features.text));
  }
  problem.kept_columns = projection->blocks[0].independent;
  job.features = select_columns(job.features, problem.kept_columns);
  job.ridge.resize(job.features.columns);
  for (const Probe& target : problem.targets) {
    for_each_feature(job.features, target.site.row,
                     [&](int j, double x) { job.ridge[j] += problem.settings.ridge * target.weight * x * x; });
  }
  for (double& ridge : job.ridge) ridge = std::max(ridge, 1e-300);
}

// With a basis U that is orthonormal under μ, ‖Φw − V‖² = ‖UᵀDΦw − UᵀDV‖² + rmse_best². So the rows of UᵀDΦ, added to
// the features, measure the error with one probe for each dimension and not for each state.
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
      const Probe& target = problem.targets[block.probes[i]];
      shares[i] = target.weight;
      std::copy_n(&features.values[target.site.row * stride], stride, visited.row(i).data());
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

void add_linear_answers(const Chain& chain, const std::vector<double>& shares, LearnProblem& problem) {
  LearnJob& job = problem.job;
  const std::optional<Projection> projection = best_fit(problem);
  if (is_least_squares(job.algorithm)) prepare_least_squares(projection, problem);
  if (!projection) return;
  problem.rank = projection->rank;
  problem.rmse_best = weighted_error(problem.targets, projection->fitted);

  std::vector<Values> fixed_points;
  if (!problem.controls())
    fixed_points = find_fixed_points(FixedPoints(chain, shares, job.rules.gamma), *projection, job);
  for (const Values& values : fixed_points) problem.rmse_fixed_point.push_back(weighted_error(problem.targets, values));
  if (job.features.kind == FeatureKind::dense && projection->rank < std::ssize(problem.targets)) {
    compress_probes(*projection, fixed_points, problem);
  }
  for (const Values& values : fixed_points)
    job.fixed_points.insert(job.fixed_points.end(), values.begin(), values.end());
}

}  // namespace qflip

#include "host/experiments/learn/bellman_error.hpp"

#include <algorithm>
#include <numeric>

#include "host/experiments/learn/learning.hpp"

namespace qflip {
namespace {

// Costs are roughly nanoseconds. Where this error is what a rule descends, or all that it can reach, it is worth more.
Int64 affordable_agents(const LearnProblem& problem, double entries) {
  constexpr double most_entries = 2e7;
  constexpr double unnoticed = 1e7;
  const LearnJob& job = problem.job;
  const double share = problem.off_policy || problem.settings.rule_has(Trait::eta) ? 1 : 0.03;
  const double budget = share * learning_size(job).cost + unnoticed;
  const double each = entries * static_cast<double>(job.points.size() * job.settings.size());
  return entries > most_entries ? 0 : static_cast<Int64>(std::min(static_cast<double>(job.agents), budget / each));
}

// In a table Π changes nothing, so a row is √μ times that of I − γP.
void add_table_rows(const FixedPoints& chain, const LearnProblem& problem, BellmanError& error) {
  const std::vector<int>& kept = problem.kept_columns;
  const auto add = [&](Eigen::Index target, double value) {
    const int state = problem.targets[target].site.row;
    error.column.push_back(kept.empty() ? state
                                        : static_cast<int>(std::ranges::lower_bound(kept, state) - kept.begin()));
    error.values.push_back(value);
  };
  const SparseMatrix leaving = chain.steps().transpose();
  for (Eigen::Index row = 0; row < leaving.cols(); ++row) {
    const double root = std::sqrt(chain.shares()[row]);
    add(row, root);
    for (SparseMatrix::InnerIterator step(leaving, row); step; ++step)
      add(step.index(), -root * problem.mdp.gamma * step.value());
    error.first_entry.push_back(static_cast<int>(error.column.size()));
    error.target.push_back(root * chain.costs()[row]);
  }
}

// With a basis U that is orthonormal under μ, the rows are those of UᵀD(I − γP)Φ.
void add_projected_rows(const FixedPoints& chain, const Eigen::MatrixXd& basis, const std::vector<int>& columns,
                        const LearnProblem& problem, BellmanError& error) {
  const Eigen::MatrixXd weighted = chain.shares().asDiagonal() * basis;
  const Eigen::MatrixXd rows = combine_rows(problem.job.features, problem.targets, columns,
                                            weighted - problem.mdp.gamma * (chain.steps().transpose() * weighted));
  for (Eigen::Index row = 0; row < rows.rows(); ++row) {
    error.column.insert(error.column.end(), columns.begin(), columns.end());
    error.values.insert(error.values.end(), rows.row(row).begin(), rows.row(row).end());
    error.first_entry.push_back(static_cast<int>(error.column.size()));
    error.target.push_back(weighted.col(row).dot(chain.costs()));
  }
}

}  // namespace

void add_bellman_error(const FixedPoints& chain, const Projection& projection, LearnProblem& problem) {
  const FeatureBlock& block = projection.blocks[0];
  const bool is_table = problem.given_features().kind == FeatureKind::tabular;
  std::vector<int> columns = problem.kept_columns.empty() ? block.used : problem.kept_columns;
  if (!problem.kept_columns.empty()) std::iota(columns.begin(), columns.end(), 0);
  const Int64 entries = is_table ? chain.steps().nonZeros() + problem.visited : projection.rank * std::ssize(columns);
  BellmanError& error = problem.job.bellman_error;
  error.agents = affordable_agents(problem, static_cast<double>(entries));
  if (error.agents == 0) return;
  is_table ? add_table_rows(chain, problem, error) : add_projected_rows(chain, block.basis, columns, problem, error);
}

}  // namespace qflip

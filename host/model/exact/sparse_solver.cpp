#include "host/model/exact/sparse_solver.hpp"

#include <Eigen/IterativeLinearSolvers>
#include <optional>

#include "host/model/exact/elimination.hpp"
#include "host/model/exact/evaluation.hpp"

namespace qflip {
namespace {

using Eigen::MatrixXd;

// In extended precision, because b − x + Wᵀx cancels in a chain that ends slowly.
MatrixXd imbalance_of(const Steps& steps, const MatrixXd& sources, const MatrixXd& x) {
  Eigen::MatrixX<long double> imbalance = sources.cast<long double>();
  for (Eigen::Index column = 0; column < x.cols(); ++column) {
    for (int node = 0; node < steps.rows(); ++node) {
      const long double present = x(node, column);
      imbalance(node, column) -= steps.leak[node] * present;
      for (const int k : steps.entries(node)) {
        imbalance(node, column) -= steps.weight[k] * present;
        imbalance(steps.to[k], column) += steps.weight[k] * present;
      }
    }
  }
  return imbalance.cast<double>();
}

// Refines until the correction, which is the error left in x, is negligible, and as many walkers end as start.
std::optional<MatrixXd> arrivals_by_krylov(const Steps& steps, const MatrixXd& sources) {
  const SparseMatrix system = identity_minus(steps).transpose();
  Eigen::BiCGSTAB<SparseMatrix, Eigen::IdentityPreconditioner> solver(system);
  solver.setTolerance(1e-7).setMaxIterations(1500);
  const auto sizes = [](const MatrixXd& columns) { return columns.cwiseAbs().colwise().sum().array().eval(); };
  const Eigen::Map<const Eigen::RowVectorXd> leaks(steps.leak.data(), steps.rows());
  MatrixXd x = MatrixXd::Zero(sources.rows(), sources.cols());
  for (int round = 0; round < 8; ++round) {
    const MatrixXd correction = solver.solve(imbalance_of(steps, sources, x));
    x += correction;
    if (solver.info() != Eigen::Success || !x.allFinite()) break;
    if ((sizes(correction) <= 1e-12 * sizes(x)).all() &&
        (sizes(leaks * x - sources.colwise().sum()) <= 1e-10 * sizes(sources)).all())
      return x;
  }
  return std::nullopt;
}

}  // namespace

Eigen::SparseMatrix<double, Eigen::RowMajor> identity_minus(const Steps& steps) {
  Eigen::SparseMatrix<double, Eigen::RowMajor> system(steps.rows(), steps.rows());
  system.reserve(std::ssize(steps.to) + steps.rows());
  for (int node = 0; node < steps.rows(); ++node) {
    system.startVec(node);
    system.insertBackByOuterInnerUnordered(node, node) = 1;
    for (const int k : steps.entries(node))
      system.insertBackByOuterInnerUnordered(node, steps.to[k]) = -steps.weight[k];
  }
  system.finalize();
  return system;
}

MatrixXd expected_arrivals(const Steps& steps, const MatrixXd& sources) {
  // A large chain that mixes quickly fills its factors in, and suits iteration. One that mixes slowly is the reverse.
  if (steps.rows() > 1000 && !is_narrow_band(steps)) {
    if (auto x = arrivals_by_krylov(steps, sources)) return std::move(*x);
  }
  const Fronts plan = plan_elimination(steps);
  const Elimination<double> factors(steps, plan);
  MatrixXd arrivals = sources;
  for (auto column : arrivals.colwise())
    std::ranges::copy(factors.visits({column.begin(), column.end()}), column.begin());
  return arrivals;
}

MatrixXd solve_discounted(const SparseMatrix& steps, const MatrixXd& right_sides) {
  Steps rows;
  Eigen::VectorXd leaving(steps.cols());
  for (int node = 0; node < steps.cols(); ++node) {
    for (SparseMatrix::InnerIterator step(steps, node); step; ++step) {
      if (step.index() != node) rows.add(step.index(), step.value());
    }
    leaving[node] = rows.end_row(1 - steps.col(node).sum());
  }
  return expected_arrivals(rows, right_sides).array().colwise() / leaving.array();
}

}  // namespace qflip

#include "host/model/exact/fixed_point.hpp"

#include <Eigen/QR>

namespace qflip {

using Eigen::MatrixXd;
using Eigen::VectorXd;

std::optional<std::vector<double>> values_solving(const MatrixXd& basis, const LinearSystem& system) {
  if (basis.cols() == 0) return std::vector<double>(basis.rows());
  const Eigen::ColPivHouseholderQR<MatrixXd> qr(system.a);
  // A is what is left of sums whose terms are near 1 in an orthonormal basis, so a smaller pivot is their rounding.
  const bool vanishes = qr.maxPivot() < 1e-15;
  const VectorXd weights = vanishes ? VectorXd::Zero(basis.cols()).eval() : qr.solve(system.b).eval();
  if ((vanishes || !qr.isInvertible()) && !((system.a * weights - system.b).norm() <= 1e-6 * system.b.norm()))
    return std::nullopt;
  const VectorXd values = basis * weights;
  return std::vector(values.begin(), values.end());
}

FixedPoints::FixedPoints(const Chain& chain, const std::vector<double>& shares, double gamma) : gamma_(gamma) {
  std::vector<int> row_of(chain.nodes());
  int rows = 0;
  for (int node = 1; node < chain.nodes(); ++node) row_of[node] = shares[node] > 0 ? rows++ : -1;
  shares_ = cost_leaving_ = cost_arriving_ = VectorXd::Zero(rows);
  std::vector<Eigen::Triplet<double>> entries;
  for (int node = 1; node < chain.nodes(); ++node) {
    const int row = row_of[node];
    if (row < 0) continue;
    shares_[row] = shares[node];
    for (const Chain::Edge& edge : chain.edges(node)) {
      cost_leaving_[row] += edge.probability * edge.cost;
      const auto add = [&](int to, double probability) {
        entries.emplace_back(row, row_of[to], probability);
        cost_arriving_[row_of[to]] += shares[node] * probability * edge.cost;
      };
      if (edge.to > 0) add(edge.to, edge.probability);
      if (edge.to != 0) continue;
      for (const Chain::Edge& start : chain.edges(0)) add(start.to, edge.probability * start.probability);
    }
  }
  steps_.resize(rows, rows);
  steps_.setFromTriplets(entries.begin(), entries.end());
}

LinearSystem FixedPoints::with_traces(const MatrixXd& basis, const MatrixXd& traces) const {
  return {traces.transpose() * (basis - gamma_ * (steps_ * basis)), traces.transpose() * cost_leaving_};
}

MatrixXd FixedPoints::accumulate(double decay, const MatrixXd& sources) const {
  if (decay == 0 || sources.cols() == 0) return sources;
  return solve_discounted(decay * SparseMatrix(steps_.transpose()), sources);
}

LinearSystem FixedPoints::of_td(const MatrixXd& basis, double lambda) const {
  return with_traces(basis, accumulate(gamma_ * lambda, shares_.asDiagonal() * basis));
}

LinearSystem FixedPoints::of_emphatic_td(const MatrixXd& basis, double lambda) const {
  const VectorXd emphasis = lambda * shares_ + (1 - lambda) * accumulate(gamma_, shares_);
  return with_traces(basis, accumulate(gamma_ * lambda, emphasis.asDiagonal() * basis));
}

LinearSystem FixedPoints::of_n_step_td(const MatrixXd& basis, int n) const {
  using RowMajor =
      Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;  // so that a row is one SIMD loop
  RowMajor term = shares_.asDiagonal() * basis;
  RowMajor traces = term;
  const double negligible = 1e-17 * term.norm();
  for (int k = 1; k < n && term.norm() > negligible; ++k) {
    term = RowMajor(steps_.transpose() * term) * gamma_;
    traces += term;
  }
  return with_traces(basis, traces);
}

LinearSystem FixedPoints::of_residual_gradient(const MatrixXd& basis) const {
  const VectorXd arrivals = steps_.transpose() * shares_;
  const MatrixXd cross = basis.transpose() * shares_.asDiagonal() * (steps_ * basis);
  const MatrixXd squares = basis.transpose() * (shares_ + gamma_ * gamma_ * arrivals).asDiagonal() * basis;
  return {squares - gamma_ * (cross + cross.transpose()),
          basis.transpose() * (shares_.cwiseProduct(cost_leaving_) - gamma_ * cost_arriving_)};
}

}  // namespace qflip

#include "host/model/exact/fixed_point.hpp"

#include <Eigen/QR>

namespace qflip {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

std::vector<double> values_solving(const MatrixXd& basis, const MatrixXd& system, const VectorXd& right_side) {
  const VectorXd values =
      basis.cols() == 0 ? VectorXd::Zero(basis.rows()).eval() : basis * system.colPivHouseholderQr().solve(right_side);
  return {values.begin(), values.end()};
}

}  // namespace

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

std::vector<double> FixedPoints::of_td(const MatrixXd& basis, double lambda) const {
  MatrixXd traces = shares_.asDiagonal() * basis;
  if (gamma_ * lambda > 0 && basis.cols() > 0)
    traces = solve_discounted(gamma_ * lambda * SparseMatrix(steps_.transpose()), traces);
  return values_solving(basis, traces.transpose() * (basis - gamma_ * (steps_ * basis)),
                        traces.transpose() * cost_leaving_);
}

std::vector<double> FixedPoints::of_residual_gradient(const MatrixXd& basis) const {
  const VectorXd arrivals = steps_.transpose() * shares_;
  const MatrixXd cross = basis.transpose() * shares_.asDiagonal() * (steps_ * basis);
  const MatrixXd squares = basis.transpose() * (shares_ + gamma_ * gamma_ * arrivals).asDiagonal() * basis;
  return values_solving(basis, squares - gamma_ * (cross + cross.transpose()),
                        basis.transpose() * (shares_.cwiseProduct(cost_leaving_) - gamma_ * cost_arriving_));
}

}  // namespace qflip

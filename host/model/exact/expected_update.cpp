#include "host/model/exact/expected_update.hpp"

#include <Eigen/Eigenvalues>
#include <utility>

namespace qflip {

using Eigen::MatrixXd;
using Eigen::VectorXd;

LinearSystem expected_update(const LinearSystem& system, const MatrixXd& coordinates,
                             const std::optional<SecondUpdate>& second) {
  const MatrixXd a = coordinates.transpose() * system.a * coordinates;
  const VectorXd b = coordinates.transpose() * system.b;
  if (!second) return {a, b};
  const Eigen::Index size = b.size();
  const MatrixXd c = coordinates.transpose() * coordinates;
  const double td = second->corrects_td ? 1 : 0;
  LinearSystem joint{MatrixXd(2 * size, 2 * size), VectorXd(2 * size)};
  joint.a << td * a, td * c - a.transpose(), second->eta * a,
      second->eta * (c + second->ridge * MatrixXd::Identity(size, size));
  joint.b << td * b, second->eta * b;
  return joint;
}

std::optional<double> growth_rate(const LinearSystem& system, const std::function<MatrixXd()>& coordinates,
                                  const std::optional<SecondUpdate>& second) {
  // GTD2 descends a convex error. The others are stable where A is positive definite, as it always is on policy.
  if (second && !second->corrects_td) return 0;
  if (system.a.size() == 0 || MatrixXd(system.a + system.a.transpose()).llt().info() == Eigen::Success) return 0;
  const Eigen::Index rank = system.a.rows();
  if (rank * (second ? 2 : 1) > most_eigenvalues) return std::nullopt;
  // Turning the weights so that all but `rank` of them have no feature changes no eigenvalue but zeros.
  const Eigen::HouseholderQR<MatrixXd> qr(coordinates().transpose());
  const MatrixXd upper = qr.matrixQR().topRows(rank).triangularView<Eigen::Upper>();
  const Eigen::EigenSolver<MatrixXd> solver(expected_update(system, upper.transpose(), second).a, false);
  if (solver.info() != Eigen::Success) return std::nullopt;
  const double rate = -solver.eigenvalues().real().minCoeff();
  return rate > 1e-12 * solver.eigenvalues().cwiseAbs().maxCoeff() ? rate : 0;
}

// A step is one matrix on (w, 1), and its squares take any number of steps in few products.
MatrixXd expected_path(const LinearSystem& update, double alpha, const VectorXd& start, std::span<const Int64> steps) {
  const Eigen::Index size = start.size();
  std::vector<MatrixXd> squares = {MatrixXd::Identity(size + 1, size + 1)};
  squares[0].topLeftCorner(size, size) -= alpha * update.a;
  squares[0].col(size).head(size) = alpha * update.b;
  VectorXd now = VectorXd::Ones(size + 1);
  now.head(size) = start;
  MatrixXd path(size, std::ssize(steps));
  Int64 taken = 0;
  for (Eigen::Index k = 0; k < path.cols(); ++k) {
    const Int64 more = steps[k] - std::exchange(taken, steps[k]);
    for (int bit = 0; more >> bit > 0; ++bit) {
      if (bit == std::ssize(squares)) squares.push_back((squares.back() * squares.back()).eval());
      if ((more >> bit & 1) != 0) now = squares[bit] * now;
    }
    path.col(k) = now.head(size);
  }
  return path;
}

}  // namespace qflip

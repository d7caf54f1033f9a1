// Where linear TD(λ) and the sampled residual gradient converge.
#pragma once

#include "host/model/exact/chain.hpp"
#include "host/model/exact/sparse_solver.hpp"

namespace qflip {

// A chain on the nodes that μ visits. A basis, and each result, has a row for each of those, in order.
class FixedPoints {
 public:
  FixedPoints(const Chain& chain, const std::vector<double>& shares, double gamma);

  // Solves ΦᵀD(I − γλP)⁻¹(I − γP)Φw = ΦᵀD(I − γλP)⁻¹c, for λ < 1.
  [[nodiscard]] std::vector<double> of_td(const Eigen::MatrixXd& basis, double lambda) const;

  // Minimises E[(c + γV(s′) − V(s))²] over sampled transitions.
  [[nodiscard]] std::vector<double> of_residual_gradient(const Eigen::MatrixXd& basis) const;

 private:
  double gamma_;
  Eigen::VectorXd shares_;
  SparseMatrix steps_;
  Eigen::VectorXd cost_leaving_;   // E[c | s]
  Eigen::VectorXd cost_arriving_;  // E[c; s′] under μ
};

}  // namespace qflip

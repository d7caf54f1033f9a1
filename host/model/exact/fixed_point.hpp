// Where linear rules converge. D is the diagonal of μ, and P and c are the steps and costs of the policy that is
// evaluated. Off policy, μ is the behaviour's.
#pragma once

#include <optional>

#include "host/model/exact/chain.hpp"
#include "host/model/exact/sparse_solver.hpp"

namespace qflip {

// A rule's expected update of the weights w of some basis is b − A·w.
struct LinearSystem {
  Eigen::MatrixXd a;
  Eigen::VectorXd b;
};

// The values of the weights that solve it. Empty if none do, which can happen off policy.
std::optional<std::vector<double>> values_solving(const Eigen::MatrixXd& basis, const LinearSystem& system);

// A chain on the nodes that μ visits. A basis Φ has a row for each of those, in order.
class FixedPoints {
 public:
  // `shares` is μ, by node. The chain never leaves the nodes that have a share.
  FixedPoints(const Chain& chain, const std::vector<double>& shares, double gamma);

  // Traces Z = (I − γλPᵀ)⁻¹DΦ. It needs γλ < 1, or a chain that surely ends.
  [[nodiscard]] LinearSystem of_td(const Eigen::MatrixXd& basis, double lambda) const;

  // The same with the emphasis λμ + (1 − λ)(I − γPᵀ)⁻¹μ in D. It needs γ < 1, or a chain that surely ends.
  [[nodiscard]] LinearSystem of_emphatic_td(const Eigen::MatrixXd& basis, double lambda) const;

  // Traces Z = Σ (γPᵀ)ᵏDΦ over k < n.
  [[nodiscard]] LinearSystem of_n_step_td(const Eigen::MatrixXd& basis, int n) const;

  // Descends E[(c + γV(s′) − V(s))²] over sampled transitions.
  [[nodiscard]] LinearSystem of_residual_gradient(const Eigen::MatrixXd& basis) const;

  [[nodiscard]] const Eigen::VectorXd& shares() const { return shares_; }
  [[nodiscard]] const SparseMatrix& steps() const { return steps_; }
  [[nodiscard]] const Eigen::VectorXd& costs() const { return cost_leaving_; }

 private:
  // A = Zᵀ(I − γP)Φ and b = Zᵀc.
  [[nodiscard]] LinearSystem with_traces(const Eigen::MatrixXd& basis, const Eigen::MatrixXd& traces) const;

  // (I − decay·Pᵀ)⁻¹·sources
  [[nodiscard]] Eigen::MatrixXd accumulate(double decay, const Eigen::MatrixXd& sources) const;

  double gamma_;
  Eigen::VectorXd shares_;
  SparseMatrix steps_;
  Eigen::VectorXd cost_leaving_;   // E[c | s]
  Eigen::VectorXd cost_arriving_;  // E[c; s′] under μ
};

}  // namespace qflip

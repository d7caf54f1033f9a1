// The mean dynamics of a linear rule: whether they are stable, and where they lead in a number of steps.
#pragma once

#include <functional>
#include <span>

#include "host/model/exact/fixed_point.hpp"

namespace qflip {

// With C = ΦᵀDΦ, a rule with second weights moves them by η(b − A·w − C·h − ridge·h), and w by Aᵀh, as GTD2 does, or
// by b − A·w − (C − Aᵀ)h, as TDC does.
struct SecondUpdate {
  double eta = 1;
  bool corrects_td = false;
  double ridge = 0;
};

// `system` is in a basis U that is orthonormal under μ, and the features are U·coordinates. Gives the update of their
// weights, followed by the second weights if there are any.
LinearSystem expected_update(const LinearSystem& system, const Eigen::MatrixXd& coordinates,
                             const std::optional<SecondUpdate>& second);

inline constexpr int most_eigenvalues = 600;  // about a second's work

// The largest real part of an eigenvalue of −A for those weights, or 0 if none is positive: their mean grows by that
// share of α with each step. Empty if it would take more than most_eigenvalues to tell.
std::optional<double> growth_rate(const LinearSystem& system, const std::function<Eigen::MatrixXd()>& coordinates,
                                  const std::optional<SecondUpdate>& second);

// A column for each of the ascending `steps`: where w ← w + α(b − A·w) leads from `start`.
Eigen::MatrixXd expected_path(const LinearSystem& update, double alpha, const Eigen::VectorXd& start,
                              std::span<const Int64> steps);

}  // namespace qflip

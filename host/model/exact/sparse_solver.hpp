// Follows walkers forward through a chain that surely ends.
#pragma once

#include <Eigen/SparseCore>

#include "host/model/exact/steps.hpp"

namespace qflip {

using SparseMatrix = Eigen::SparseMatrix<double>;

// I − W, for products only: a row is unsorted, and may repeat a column.
Eigen::SparseMatrix<double, Eigen::RowMajor> identity_minus(const Steps& steps);

// Solves x = b + Wᵀ·x for each column b of `sources`.
Eigen::MatrixXd expected_arrivals(const Steps& steps, const Eigen::MatrixXd& sources);

// Solves x = b + M·x, where M has non-negative entries, and columns that sum to 1 at most.
Eigen::MatrixXd solve_discounted(const SparseMatrix& steps, const Eigen::MatrixXd& right_sides);

}  // namespace qflip

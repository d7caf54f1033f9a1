// The fit that defines the answer: weight the rows, scale the columns to unit length, drop the singular values below
// max(N, d)·ε·σ₁, and take the shortest solution. A feature's units never change it.
#pragma once

#include "host/experiments/project/fit.hpp"
#include "kernels/feature_table.hpp"

namespace qflip {

// Throws an InputError if the dense matrix would take more than a few minutes.
Fit fit_by_svd(const Mdp& mdp, const FeatureTable& features, const QTable& table);

}  // namespace qflip

// The best that a set of features can do: the μ-weighted least-squares fit of true values.
#pragma once

#include <Eigen/Core>
#include <optional>

#include "kernels/feature_table.hpp"

namespace qflip {

// For one exact answer. It is about a minute's work.
inline constexpr double most_operations = 1e11;

// The features of one copy of the weights, on the probes that use it.
struct FeatureBlock {
  int block;
  std::vector<int> probes;
  std::vector<int> used;         // the columns that are not zero at every probe, ascending
  std::vector<int> independent;  // columns that span the rest, ascending
  Eigen::MatrixXd basis;         // of their span, at the probes; orthonormal under μ
};

// Empty if the dense matrices would take more than about a minute to factor.
std::optional<std::vector<FeatureBlock>> split_into_blocks(const FeatureTable& features,
                                                           const std::vector<Probe>& probes);

// A block's used columns, each divided by its length under μ.
struct ScaledBlock {
  Eigen::MatrixXd matrix;
  Eigen::VectorXd roots;  // √μ
  Eigen::VectorXd lengths;
};

ScaledBlock scale_block(const FeatureTable& features, const std::vector<Probe>& probes, const FeatureBlock& block);

struct Projection {
  std::vector<FeatureBlock> blocks;
  std::vector<double> fitted;  // by probe
  int rank = 0;
};

// By pivoted QR on columns scaled to unit length, so that a feature's units change nothing.
// Empty if split_into_blocks is.
std::optional<Projection> project_values(const FeatureTable& features, const std::vector<Probe>& probes);

// Cᵀ·Φ, where Φ has the probes' rows and these columns of the features. The probes use no other column.
Eigen::MatrixXd combine_rows(const FeatureTable& features, const std::vector<Probe>& probes,
                             const std::vector<int>& columns, const Eigen::MatrixXd& coefficients);

// ‖values − truth‖ under the probes' weights.
double weighted_error(const std::vector<Probe>& probes, const std::vector<double>& values);

}  // namespace qflip

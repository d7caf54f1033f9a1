#include "host/model/exact/projection.hpp"

#include <Eigen/QR>
#include <algorithm>
#include <map>

#include "host/model/features/features.hpp"

namespace qflip {
namespace {

constexpr double most_entries = 2e8;

void find_basis(const FeatureTable& features, const std::vector<Probe>& probes, FeatureBlock& block) {
  const auto [matrix, roots, lengths] = scale_block(features, probes, block);
  Eigen::ColPivHouseholderQR<Eigen::MatrixXd> qr(roots.asDiagonal() * matrix);
  qr.setThreshold(4 * static_cast<double>(std::max(matrix.rows(), matrix.cols())) * 0x1p-52);
  const Int64 rank = qr.rank();
  const auto chosen = qr.colsPermutation().indices().head(rank);
  // Φ·R⁻¹, and not Q/√μ, which would magnify Q's rounding at rarely visited probes.
  block.basis = matrix(Eigen::indexing::all, chosen);
  qr.matrixR().topLeftCorner(rank, rank).triangularView<Eigen::Upper>().solveInPlace<Eigen::OnTheRight>(block.basis);
  for (const int place : chosen) block.independent.push_back(block.used[place]);
  std::ranges::sort(block.independent);
}

}  // namespace

std::optional<std::vector<FeatureBlock>> split_into_blocks(const FeatureTable& features,
                                                           const std::vector<Probe>& probes) {
  std::map<int, std::vector<int>> probes_by_block;
  for (int k = 0; k < std::ssize(probes); ++k) probes_by_block[probes[k].site.block].push_back(k);
  std::vector<FeatureBlock> blocks;
  double operations = 0;
  double entries = 0;
  for (auto& [index, members] : probes_by_block) {
    FeatureBlock& block = blocks.emplace_back(FeatureBlock{index, std::move(members)});
    std::vector<char> used(features.columns);
    for (const int probe : block.probes) {
      for_each_feature(features, probes[probe].site.row, [&](int j, double x) { used[j] |= x != 0 ? 1 : 0; });
    }
    for (int j = 0; j < features.columns; ++j) {
      if (used[j] != 0) block.used.push_back(j);
    }
    const auto size = static_cast<double>(block.probes.size() * block.used.size());
    entries += size;
    operations += 4 * size * static_cast<double>(std::min(block.probes.size(), block.used.size()));
  }
  if (operations > most_operations || entries > most_entries) return std::nullopt;
  return blocks;
}

ScaledBlock scale_block(const FeatureTable& features, const std::vector<Probe>& probes, const FeatureBlock& block) {
  const Int64 rows = std::ssize(block.probes);
  const Int64 columns = std::ssize(block.used);
  std::vector<int> place_of(block.used.back() - block.used.front() + 1);
  for (int place = 0; place < columns; ++place) place_of[block.used[place] - block.used.front()] = place;
  ScaledBlock scaled{Eigen::MatrixXd::Zero(rows, columns), Eigen::VectorXd(rows), Eigen::VectorXd(columns)};
  for (Int64 i = 0; i < rows; ++i) {
    const Probe& probe = probes[block.probes[i]];
    scaled.roots[i] = std::sqrt(probe.weight);
    for_each_feature(features, probe.site.row, [&](int j, double x) {
      if (x != 0) scaled.matrix(i, place_of[j - block.used.front()]) += x;
    });
  }
  for (Int64 j = 0; j < columns; ++j) {
    scaled.lengths[j] = larger(scaled.matrix.col(j).cwiseProduct(scaled.roots).stableNorm(), 1e-305);
    scaled.matrix.col(j) /= scaled.lengths[j];
  }
  return scaled;
}

std::optional<Projection> project_values(const FeatureTable& features, const std::vector<Probe>& probes) {
  std::optional<std::vector<FeatureBlock>> blocks = split_into_blocks(features, probes);
  if (!blocks) return std::nullopt;
  Projection projection{std::move(*blocks), std::vector<double>(probes.size())};
  for (FeatureBlock& block : projection.blocks) {
    block.basis.resize(std::ssize(block.probes), 0);
    if (block.used.empty()) continue;
    find_basis(features, probes, block);
    projection.rank += static_cast<int>(block.basis.cols());
    // The basis is orthonormal only to rounding times its condition number, so project what is left over again.
    Eigen::VectorXd fitted = Eigen::VectorXd::Zero(block.basis.rows());
    for (int round = 0; round < 4; ++round) {
      Eigen::VectorXd residual(fitted.size());
      for (Int64 i = 0; i < fitted.size(); ++i)
        residual[i] = probes[block.probes[i]].weight * (probes[block.probes[i]].truth - fitted[i]);
      fitted += block.basis * (block.basis.transpose() * residual);
    }
    for (Int64 i = 0; i < fitted.size(); ++i) projection.fitted[block.probes[i]] = fitted[i];
  }
  return projection;
}

Eigen::MatrixXd combine_rows(const FeatureTable& features, const std::vector<Probe>& probes,
                             const std::vector<int>& columns, const Eigen::MatrixXd& coefficients) {
  std::vector<int> place_of(features.columns);
  for (int place = 0; place < std::ssize(columns); ++place) place_of[columns[place]] = place;
  Eigen::MatrixXd sums = Eigen::MatrixXd::Zero(coefficients.cols(), std::ssize(columns));
  constexpr Int64 band = 512;  // of dense rows, copied together for one fast product
  for (Int64 first = 0; first < std::ssize(probes); first += band) {
    const Int64 rows = std::min(band, std::ssize(probes) - first);
    const Eigen::MatrixXd own = coefficients.middleRows(first, rows).transpose();
    const bool dense = features.kind == FeatureKind::dense;
    Eigen::MatrixXd phi = Eigen::MatrixXd::Zero(dense ? rows : 0, sums.cols());
    for (Int64 i = 0; i < rows; ++i) {
      for_each_feature(features, probes[first + i].site.row, [&](int j, double x) {
        if (x != 0 && dense) phi(i, place_of[j]) = x;
        if (x != 0 && !dense) sums.col(place_of[j]) += x * own.col(i);
      });
    }
    if (dense) sums.noalias() += own * phi;
  }
  return sums;
}

double weighted_error(const std::vector<Probe>& probes, const std::vector<double>& values) {
  double sum = 0;
  for (std::size_t k = 0; k < probes.size(); ++k) sum += probes[k].weight * square(values[k] - probes[k].truth);
  return std::sqrt(sum);
}

}  // namespace qflip

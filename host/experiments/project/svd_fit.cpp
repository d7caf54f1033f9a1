#include "host/experiments/project/svd_fit.hpp"

#include <Eigen/QR>
#include <Eigen/SVD>
#include <boost/pending/disjoint_sets.hpp>
#include <map>

#include "host/errors.hpp"
#include "host/model/exact/projection.hpp"
#include "host/model/features/features.hpp"

namespace qflip {
namespace {

// Pivoted QR gives the same answer far sooner, unless some singular value may lie near the cut.
int solve_shortest(const Eigen::MatrixXd& matrix, const Eigen::VectorXd& target, double cut,
                   Eigen::VectorXd& solution) {
  Eigen::CompleteOrthogonalDecomposition<Eigen::MatrixXd> qr(matrix.rows(), matrix.cols());
  qr.setThreshold(cut / 4);
  qr.compute(matrix);
  if (qr.matrixQTZ().diagonal().head(qr.rank()).cwiseAbs().minCoeff() > 1e3 * cut * std::sqrt(matrix.cols())) {
    solution = qr.solve(target);
    return static_cast<int>(qr.rank());
  }
  Eigen::JacobiSVD<Eigen::MatrixXd> svd(matrix, Eigen::ComputeThinU | Eigen::ComputeThinV);
  svd.setThreshold(cut);
  solution = svd.solve(target);
  return static_cast<int>(svd.rank());
}

// The groups of columns that share no probe with another group. Each is fitted alone, so that a huge value in one
// leaves no rounding error in the others.
std::vector<FeatureBlock> unlinked_parts(const FeatureTable& features, const std::vector<Probe>& probes,
                                         const FeatureBlock& block) {
  boost::disjoint_sets_with_storage<> links(features.columns);
  std::vector<int> one_column_each;
  for (const int probe : block.probes) {
    int& first = one_column_each.emplace_back(-1);
    for_each_feature(features, probes[probe].site.row, [&](int j, double x) {
      if (x == 0) return;
      if (first < 0) first = j;
      links.union_set(first, j);
    });
  }
  std::map<int, FeatureBlock> by_root;
  for (const int j : block.used) by_root[links.find_set(j)].used.push_back(j);
  for (std::size_t k = 0; k < block.probes.size(); ++k) {
    if (one_column_each[k] >= 0) by_root[links.find_set(one_column_each[k])].probes.push_back(block.probes[k]);
  }
  std::vector<FeatureBlock> parts;
  for (auto& [root, part] : by_root) {
    part.block = block.block;
    parts.push_back(std::move(part));
  }
  return parts;
}

// Solves for the weights, and their errors, one part at a time.
class PartFitter {
 public:
  PartFitter(const Mdp& mdp, const FeatureTable& features, const QTable& table)
      : mdp_(mdp),
        features_(features),
        table_(table),
        weights_(Int64{features.blocks()} * features.stride()),
        weight_errors_(weights_.size()) {
    for (int pair = 0; pair < mdp.pairs(); ++pair) {
      const int state = mdp.state_of(pair);
      if (table.weights[state] == 0) continue;
      probes_.push_back({site_of_pair(mdp, features, state, pair), table.weights[state], table.q[pair]});
      pairs_.push_back(pair);
    }
  }

  Fit fit() {
    const std::optional<std::vector<FeatureBlock>> blocks = split_into_blocks(features_, probes_);
    if (!blocks)
      throw InputError("`features`: {} of them on {} pairs are too many for a dense fit; use fewer", weights_.size(),
                       probes_.size());
    Fit fit{std::vector<double>(mdp_.pairs()), std::vector<double>(mdp_.pairs())};
    for (const FeatureBlock& block : *blocks) {
      for (const FeatureBlock& part : unlinked_parts(features_, probes_, block)) fit.rank += solve(part);
    }
    for (int pair = 0; pair < mdp_.pairs(); ++pair) {
      const Site site = site_of_pair(mdp_, features_, mdp_.state_of(pair), pair);
      const double* errors = &weight_errors_[Int64{site.block} * features_.stride()];
      fit.q[pair] = linear_value(features_, site, weights_);
      for_each_feature(features_, site.row, [&](int j, double x) { fit.errors[pair] += std::abs(x) * errors[j]; });
      if (std::isfinite(fit.q[pair] + fit.errors[pair])) continue;
      throw InputError("{}: the fit overflows double precision; mark an unavailable action with {}, not with a number",
                       mdp_.name, mdp_.shown(INFINITY));
    }
    return fit;
  }

 private:
  // Returns the rank.
  int solve(const FeatureBlock& part) {
    ScaledBlock scaled = scale_block(features_, probes_, part);
    scaled.matrix.array().colwise() *= scaled.roots.array();
    Eigen::VectorXd target(scaled.roots.size());
    NoiseSum noise;
    for (Int64 i = 0; i < target.size(); ++i) {
      const int pair = pairs_[part.probes[i]];
      target[i] = scaled.roots[i] * table_.q[pair];
      noise.add(table_, mdp_.state_of(pair), pair);
    }
    const Int64 longer_side = std::max<Int64>(mdp_.pairs(), Int64{features_.blocks()} * features_.columns);
    Eigen::VectorXd solution;
    const int rank = solve_shortest(scaled.matrix, target, static_cast<double>(longer_side) * 0x1p-52, solution);
    for (Int64 k = 0; k < solution.size(); ++k) {
      const Int64 index = Int64{part.block} * features_.stride() + part.used[k];
      weights_[index] = solution[k] / scaled.lengths[k];
      weight_errors_[index] = (rounding_share(mdp_) * std::abs(solution[k]) + noise.value(mdp_)) / scaled.lengths[k];
    }
    return rank;
  }

  const Mdp& mdp_;
  const FeatureTable& features_;
  const QTable& table_;
  std::vector<Probe> probes_;
  std::vector<int> pairs_;  // by probe
  std::vector<double> weights_;
  std::vector<double> weight_errors_;
};

// A weight for each pair copies the table wherever that has weight, and is zero elsewhere.
Fit fit_tabular(const Mdp& mdp, const QTable& table) {
  Fit fit{table.q, table.errors};
  for (int pair = 0; pair < mdp.pairs(); ++pair) {
    if (table.weights[mdp.state_of(pair)] > 0) {
      ++fit.rank;
    } else {
      fit.q[pair] = fit.errors[pair] = 0;
    }
  }
  return fit;
}

}  // namespace

Fit fit_by_svd(const Mdp& mdp, const FeatureTable& features, const QTable& table) {
  return features.kind == FeatureKind::tabular ? fit_tabular(mdp, table) : PartFitter(mdp, features, table).fit();
}

}  // namespace qflip

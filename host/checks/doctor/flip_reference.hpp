// One trial, computed the slow and obvious way in float64.
#pragma once

#include <vector>

#include "kernels/flips/job.hpp"

namespace qflip {

std::vector<double> reference_q(const FlipJob& job, Int64 trial);
std::vector<float> reference_basis(const FlipJob& job, Int64 trial);

struct ReferenceFit {
  std::vector<double> fit;
  bool rank_deficient = false;
};

// By Householder QR with column pivoting, on the first d columns.
ReferenceFit reference_projection(const std::vector<float>& basis, int d, const std::vector<double>& q);
ReferenceFit reference_sample(const FlipJob& job, Int64 trial, int d, const std::vector<double>& q);

struct ReferenceMeasures {
  Uint64 flips = 0;
  Uint64 tied = 0;
  double rel_sq_error = 0;
  double best_kept = 0;
  std::vector<BinOutcome> bins;
};

// Looks at every pair.
ReferenceMeasures reference_measures(const FlipModel& model, const std::vector<double>& q,
                                     const std::vector<double>& fit);

}  // namespace qflip

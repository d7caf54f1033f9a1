// Weighted least-squares fits of Q-tables on random feature sets: what the engine is asked, and what it answers.
//
// A table is `actions` vectors of `rows` values. Feature j is shape_j[row] × mixing[action][group_j]. On a track a row
// is a state, and a Gaussian factors in this way. Anything else has one "action", and a row for each pair.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "kernels/aligned_vector.hpp"
#include "kernels/portable.hpp"

namespace qflip {

inline constexpr int track_axes = 4;

// On a track, a Gaussian's shape is the product of a factor for each axis, and an axis has few levels to be centred on.
// Elsewhere it is centred on a state, and belongs to one action.
struct Centre {
  std::array<int, track_axes> levels;  // counted from the axis's lowest
  int group;
  int state;
  int action;
};

struct FitJob {
  Uint64 seed = 0;
  bool gaussians = true;  // otherwise the features are independent normals
  int rows = 0;
  int actions = 1;
  int columns = 0;
  int tables = 1;    // trial t fits table t % tables
  double width = 1;  // off a track
  // All of these have vectors of stride() values, padded with zeros.
  AlignedVector<double> factors;        // on a track
  std::vector<std::array<int, 2>> ids;  // off a track: each row's state and action
  AlignedVector<double> targets;        // by table, then action
  AlignedVector<double> weights;        // by table
  std::vector<double> mixing;           // by action, then group
  // On a track: the index of each axis's first factor and, if they are tabulated, the terms of ΦᵀWΦ.
  std::array<int, track_axes> first_factor{};
  std::array<int, track_axes> midpoint_steps{};
  std::vector<double> midpoint_sums;  // by table, then each axis's sum of two levels
  std::vector<double> separations;    // by axis, then the difference of two levels

  [[nodiscard]] int stride() const { return round_up(rows, 8); }
};

struct FitBatch {
  std::vector<double> fits;  // by trial, then action
  std::vector<int> solved;   // 0 where the features are too near dependence for the engine
};

class FitEngine {
 public:
  virtual ~FitEngine() = default;
  // At most a batch. `centres` has `columns` for each trial, if the features are Gaussians.
  virtual FitBatch run(Int64 first_trial, int trials, const std::vector<Centre>& centres) = 0;
};

// The argument of a back end's WeightedGram. Matrices are column-major with `stride` rows, a multiple of 8.
struct WeightedBatch {
  Rows<double> matrices;
  Rows<const double> weights;  // problem p takes row (first_table + p) % tables
  int first_table;
  int tables;
  int stride;
  int columns;
  int problems;

  [[nodiscard]] QFLIP_SHARED int table_of(int problem) const { return (first_table + problem) % tables; }
  [[nodiscard]] QFLIP_SHARED double* column(int problem, Int64 index) const {
    return matrices[problem] + index * stride;
  }
  [[nodiscard]] QFLIP_SHARED int gram_stride() const { return round_up(columns, 8); }
};

}  // namespace qflip

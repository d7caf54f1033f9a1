// The features of every state or pair, and the places where a value function is read.
#pragma once

#include <vector>

#include "kernels/aligned_vector.hpp"
#include "kernels/portable.hpp"

namespace qflip {

enum class FeatureKind : std::uint8_t { tabular, sparse, dense };

// Dense rows are padded with zeros to a multiple of this.
inline constexpr int feature_padding = 8;

struct FeatureTable {
  FeatureKind kind = FeatureKind::tabular;
  int rows = 0;
  int columns = 0;
  int copies = 0;                      // if not 0, rows are states, and each of this many actions has its own weights
  std::vector<int> first_entry = {0};  // sparse only
  std::vector<int> column;             // sparse only
  AlignedVector<double> values;

  [[nodiscard]] int stride() const { return kind == FeatureKind::dense ? round_up(columns, feature_padding) : columns; }
  [[nodiscard]] int blocks() const { return larger(copies, 1); }
};

// Where a value is read: a row of features, and which copy of the weights.
struct Site {
  int row;
  int block = 0;
};

// A learner's squared error is floor + Σ weight·(value − truth)² over the probes.
struct Probe {
  Site site;
  double weight;
  double truth;
};

}  // namespace qflip

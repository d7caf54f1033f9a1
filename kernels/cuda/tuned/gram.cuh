// Gram matrices by batched matrix products, on tensor cores if asked.
#pragma once

#include "kernels/parallel/basis_batch.hpp"
#include "kernels/parallel/launch.hpp"

namespace qflip::cuda {

// One column-major matrix for each trial.
struct Matrices {
  Rows<float> entries;
  int leading;
  bool transposed = false;

  [[nodiscard]] QFLIP_HOST_DEVICE float& at(int trial, int row, int column) const {
    return entries[trial][Int64{column} * leading + row];
  }
  [[nodiscard]] Matrices from(int row, int column) const { return {{&at(0, row, column), entries.stride}, leading}; }
  [[nodiscard]] Matrices transpose() const { return {entries, leading, true}; }
};

// c = scale·a·b + keep·c, where a is rows × depth and b is depth × columns.
struct MatrixProduct {
  int trials;
  int rows;
  int columns;
  int depth;
  float scale;
  Matrices a;
  Matrices b;
  float keep;
  Matrices c;
  bool on_tensor_cores;  // which round a and b to TF32
};

// Writes the lower triangle of GᵀG for the first `size` columns, and each whole 32 × 32 block on its diagonal.
template <class Backend>
void form_gram(Backend& backend, BasisBatch basis, int size, Matrices gram, bool on_tensor_cores) {
  // The library is much faster on whole fours of rows.
  const int depth = basis.column_stride();
  if (depth > basis.rows) {
    backend.launch({basis.problems, size}, [=] QFLIP_KERNEL(auto& team, int trial, int) {
      team.for_each(size, [&](int j) {
        for (int i = basis.rows; i < depth; ++i) basis.column(trial, j)[i] = 0;
      });
    });
  }
  // Strips skip most of the upper triangle, and are wide enough to run at full speed.
  const int width = size < 512 ? size : round_up(larger(256, size / 8), 128);
  for (int first = 0; first < size; first += width) {
    const Matrices rest = Matrices{basis.entries, depth}.from(0, first);
    backend.multiply_matrices({basis.problems, size - first, smaller(width, size - first), depth, 1, rest.transpose(),
                               rest, 0, gram.from(first, first), on_tensor_cores});
  }
}

}  // namespace qflip::cuda

// The arguments that a back end's dense linear algebra works on.
#pragma once

#include <array>

#include "kernels/portable.hpp"

namespace qflip {

// Vectors of length N or d are padded to a multiple of this, so that SIMD loops need no tail.
inline constexpr int vector_padding = 16;

// A fit that is `finishing` lacks only its last correction.
enum class FitStatus : std::uint8_t { active, finishing, converged, needs_stable_solver };
inline constexpr int fit_status_count = 4;

// Column-major float32 matrices with entries of magnitude at most 8 and mean square at most 1. Entries between
// and just after the columns are finite and mean nothing.
struct BasisBatch {
  Rows<float> entries;
  int rows;
  int columns;
  int problems;

  [[nodiscard]] QFLIP_HOST_DEVICE int column_stride() const { return round_up(rows, 4); }

  [[nodiscard]] QFLIP_HOST_DEVICE float* column(int problem, int index) const {
    return entries[problem] + Int64{index} * column_stride();
  }

  // The floats that one matrix takes, with the padding that products and random tiles run into.
  static Int64 storage(int rows, int columns) {
    return round_up<Int64>(Int64{round_up(rows, 4)} * columns + vector_padding, 64);
  }
};

// Nested least-squares problems: problem trial·count + cell has the first dimensions[cell] columns of that trial's
// basis, and basis.columns is the most among them.
//
// An operation takes the problems whose status is `served`. Weights must be zero from a problem's own columns to
// basis.columns, and residuals in their padding. Entries of a gradient past a problem's own columns are finite, and
// mean nothing.
struct CellBatch {
  BasisBatch basis;
  int count;
  const int* dimensions;
  FitStatus* status;
  FitStatus served = FitStatus::active;

  [[nodiscard]] QFLIP_HOST_DEVICE int problems() const { return basis.problems * count; }
  [[nodiscard]] QFLIP_HOST_DEVICE int trial_of(int problem) const { return problem / count; }
  [[nodiscard]] QFLIP_HOST_DEVICE int columns_of(int problem) const { return dimensions[problem % count]; }
  [[nodiscard]] QFLIP_HOST_DEVICE bool serves(int problem) const { return status[problem] == served; }
};

// The served problems among Size cells of one trial. Places past `count` repeat the first.
template <int Size>
struct CellTile {
  std::array<int, Size> problems{};
  int count = 0;
  int columns = 0;  // the most among them

  QFLIP_HOST_DEVICE CellTile(const CellBatch& cells, int trial, int first_cell) {
    for (int cell = first_cell; cell < smaller(first_cell + Size, cells.count); ++cell) {
      const int problem = trial * cells.count + cell;
      if (!cells.serves(problem)) continue;
      for (int k = 0; k < Size; ++k) problems[k] = k == count || count == 0 ? problem : problems[k];
      columns = cells.dimensions[cell];
      ++count;
    }
  }
};

// Where a GPU may round to 11 bits.
enum class TensorCores : std::uint8_t { unused, for_gram, for_gram_and_factor };

// What a Cholesky factorisation keeps room for.
struct FactorShape {
  int columns;
  int trials;
  int cells = 1;
  TensorCores tensor_cores = TensorCores::unused;
};

}  // namespace qflip

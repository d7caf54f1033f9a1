#include "kernels/cpu/lane_solver.hpp"

#include "kernels/flips/pair_counter.hpp"

namespace qflip::cpu {
namespace {

using LaneSquare = std::array<Doubles, double_lanes>;
using Coefficients = std::array<Doubles, LaneSolver::most_columns>;

// Lane k of lanes[i] is element i of trial first + k. Lanes past the last trial repeat it.
template <class T>
QFLIP_HOST_DEVICE void gather_lanes(Rows<T> source, int first, int trials, int length, Doubles* lanes) {
  std::array<const T*, double_lanes> rows;
  unroll<double_lanes>([&](int k) { rows[k] = source[smaller(first + k, trials - 1)]; });
  for (int i = 0; i < length; i += double_lanes) {
    LaneSquare square;
    unroll<double_lanes>([&](int k) {
      if constexpr (sizeof(T) == 4) {
        square[k] = load_as_doubles(rows[k] + i);
      } else {
        square[k] = load<Doubles>(rows[k] + i);
      }
    });
    transpose(square);
    unroll<double_lanes>([&](int k) { lanes[i + k] = square[k]; });
  }
}

// Calls visit(j, column j · vector).
template <class Visit>
QFLIP_HOST_DEVICE void dot_with_columns(Rows<Doubles> basis, int first, int columns, int rows, const Doubles* vector,
                                        Visit visit) {
  for_each_group(first, columns, [&](int j, auto width) {
    std::array<Doubles, width> sums{};
    for (Int64 i = 0; i < rows; ++i)
      unroll<width>([&](int c) { sums[c] = fused(basis[j + c][i], vector[i], sums[c]); });
    unroll<width>([&](int c) { visit(j + c, sums[c]); });
  });
}

// Replaces b by L⁻¹b.
QFLIP_HOST_DEVICE void substitute_forward(Rows<Doubles> factor, int columns, Coefficients& b) {
  for (int j = 0; j < columns; ++j) {
    const Doubles known = b[j] *= factor[j][j];
    for (int i = j + 1; i < columns; ++i) b[i] = fused(factor[j][i], -known, b[i]);
  }
}

}  // namespace

QFLIP_FLATTEN void LaneSolver::factor(const BasisBatch& basis) const {
  const int d = basis.columns;
  for (int first = 0; first < basis.problems; first += double_lanes) {
    const Rows<Doubles> columns{bases_[first / double_lanes], rows_};
    const Rows<Doubles> factor{factors_[first / double_lanes], most_columns};
    for (int j = 0; j < d; ++j)
      gather_lanes<float>({basis.column(0, j), basis.entries.stride}, first, basis.problems, basis.rows, columns[j]);
    for (int j = 0; j < d; ++j)
      dot_with_columns(columns, j, d, basis.rows, columns[j], [&](int i, Doubles sum) { factor[j][i] = sum; });
    for (int j = 0; j < d; ++j) {
      Doubles inverse_root{};
      for_each_group(j, d, [&](int i, auto width) {
        std::array<Doubles, width> sums;
        unroll<width>([&](int c) { sums[c] = factor[j][i + c]; });
        for (int k = 0; k < j; ++k)
          unroll<width>([&, weight = -factor[k][j]](int c) { sums[c] = fused(factor[k][i + c], weight, sums[c]); });
        for (int lane = 0; i == j && lane < double_lanes; ++lane) inverse_root[lane] = std::sqrt(sums[0][lane]);
        if (i == j) inverse_root = 1 / inverse_root;
        unroll<width>([&](int c) { factor[j][i + c] = sums[c] * inverse_root; });
      });
      factor[j][j] = inverse_root;
    }
  }
}

QFLIP_FLATTEN bool LaneSolver::project(const BasisBatch& basis, Rows<double> q, Rows<double> fit,
                                       FitStatus* status) const {
  constexpr double tolerance = 1e-10;
  const int d = basis.columns;
  const int n = basis.rows;
  Doubles* residual = vectors_[0];
  Doubles* fitted = vectors_[1];
  bool any_unstable = false;
  for (int first = 0; first < basis.problems; first += double_lanes) {
    const Rows<Doubles> columns{bases_[first / double_lanes], rows_};
    const Rows<Doubles> factor{factors_[first / double_lanes], most_columns};
    Coefficients w;
    // Leaves L⁻¹Gᵀr, whose length is that of the residual's projection.
    const auto sq_projection = [&] {
      dot_with_columns(columns, 0, d, n, residual, [&](int j, Doubles sum) { w[j] = sum; });
      substitute_forward(factor, d, w);
      Doubles sum{};
      for (int j = 0; j < d; ++j) sum = fused(w[j], w[j], sum);
      return sum;
    };
    gather_lanes(q, first, basis.problems, n, residual);
    const Doubles sq_fit = sq_projection();
    for (int j = d - 1; j >= 0; --j) {
      const Doubles known = w[j] *= factor[j][j];
      for (int i = 0; i < j; ++i) w[i] = fused(factor[i][j], -known, w[i]);
    }
    for_each_group(0, rows_, [&](int i, auto width) {
      std::array<Doubles, width> sums{};
      for (int j = 0; j < d; ++j) unroll<width>([&](int c) { sums[c] = fused(columns[j][i + c], w[j], sums[c]); });
      unroll<width>([&](int c) { residual[i + c] -= fitted[i + c] = sums[c]; });
    });
    const auto close = sq_projection() <= square(tolerance) * sq_fit;
    const int trials = smaller(double_lanes, basis.problems - first);
    for (int i = 0; i < n; i += double_lanes) {
      LaneSquare block;
      unroll<double_lanes>([&](int k) { block[k] = fitted[i + k]; });
      transpose(block);
      unroll<double_lanes>([&](int k) {
        if (k < trials) store(fit[first + k] + i, block[k]);
      });
    }
    for (int k = 0; k < trials; ++k) {
      status[first + k] = close[k] != 0 ? FitStatus::converged : FitStatus::needs_stable_solver;
      any_unstable = any_unstable || close[k] == 0;
    }
  }
  return any_unstable;
}

QFLIP_FLATTEN bool count_pairs_in_lanes(const Comparison& values) {
  using Flags = decltype(Doubles{} > 0);
  std::array<Doubles, most_compared_directly> q;
  std::array<Doubles, most_compared_directly> fit;
  for (int first = 0; first < values.trials; first += double_lanes) {
    gather_lanes(values.q, first, values.trials, values.n, q.data());
    gather_lanes(values.fit, first, values.trials, values.n, fit.data());
    Flags flips{};
    Flags zeros{};
    for (int j = 1; j < values.n; ++j) {
#pragma GCC unroll 2
      for (int i = 0; i < j; ++i) {
        const Doubles agreement = (q[j] - q[i]) * (fit[j] - fit[i]);
        flips -= agreement < 0;
        zeros |= agreement == 0;
      }
    }
    if (sum_lanes<Int64>(zeros) != 0) return false;
    for (int k = 0; k < smaller(double_lanes, values.trials - first); ++k) values.outcomes[first + k].flips = flips[k];
  }
  return true;
}

}  // namespace qflip::cpu

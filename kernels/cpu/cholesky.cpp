#include "kernels/cpu/cholesky.hpp"

#include "kernels/cpu/cell_tiles.hpp"

namespace qflip::cpu {
namespace {

// Replaces A = D·Dᵀ by D⁻ᵀ, by applying the same column operations to A and to the identity.
QFLIP_FLATTEN bool invert_diagonal_block(Floats* block, Square& inverse) {
  Square a;
  Square identity;
  unroll<float_lanes>([&](int c) {
    a[c] = block[c];
    identity[c] = lane_numbers() == c ? broadcast<Floats>(1.0F) : Floats{};
  });
  Floats pivots{};
  unroll<float_lanes>([&](auto c) {
    const auto pivot = broadcast<Floats>(a[c][c()]);
    const Floats multipliers = -a[c] / pivot;
    pivots = lane_numbers() == c() ? pivot : pivots;
    unroll<float_lanes - 1 - c>([&](auto offset) {
      constexpr int later = c + 1 + offset;
      const auto multiplier = broadcast<Floats>(multipliers[later]);
      a[later] = fused(a[c], multiplier, a[later]);
      identity[later] = fused(identity[c], multiplier, identity[later]);
    });
  });
  const bool positive = sum_lanes<int>(pivots > 0) == -float_lanes;
  Floats scales{};
  for (int c = 0; c < float_lanes; ++c) scales[c] = 1 / std::sqrt(pivots[c]);
  unroll<float_lanes>([&](int c) { block[c] = identity[c] *= scales[c]; });
  transpose(identity);
  inverse = identity;
  return positive;
}

// block ← block · D⁻ᵀ
QFLIP_FLATTEN void divide_block(Floats* block, const Floats* inverse_transposed) {
  const auto* weights = reinterpret_cast<const float*>(inverse_transposed);
  Square original;
  unroll<float_lanes>([&](int c) { original[c] = block[c]; });
  unroll<float_lanes>([&](auto c) {
    Floats sum{};
    unroll<c + 1>([&](int k) { sum = fused(original[k], broadcast<Floats>(weights[c * float_lanes + k]), sum); });
    block[c] = sum;
  });
}

// Σ columns[k]·weights[k] for each cell's weights, for a multiple of four columns.
template <std::size_t Cells>
QFLIP_HOST_DEVICE std::array<Floats, Cells> combine(const Floats* columns, const std::array<float*, Cells>& weights,
                                                    int first, int count) {
  constexpr int chains = Cells <= 2 ? 4 : 2;
  std::array<std::array<Floats, chains>, Cells> sums{};
  for (Int64 k = 0; k < count; k += chains) {
    unroll<chains>([&](int i) {
      const Floats column = columns[k + i];
      unroll<Cells>(
          [&](int c) { sums[c][i] = fused(column, broadcast<Floats>(weights[c][first + k + i]), sums[c][i]); });
    });
  }
  std::array<Floats, Cells> totals;
  unroll<Cells>([&](int c) {
    totals[c] = (sums[c][0] + sums[c][1]) + (chains == 4 ? sums[c][chains - 2] + sums[c][chains - 1] : Floats{});
  });
  return totals;
}

// For each cell, panel p of Lᵀx, counting only the blocks below the diagonal.
template <std::size_t Cells>
QFLIP_HOST_DEVICE std::array<Floats, Cells> overlaps_below(Triangle factor, int p, int panels,
                                                           const std::array<float*, Cells>& x) {
  constexpr int width = float_lanes / std::bit_ceil(Cells);
  std::array<Floats, Cells> overlaps;
  for (int first = 0; first < float_lanes; first += width) {
    Square sums{};
    for (int below = panels - 1; below > p; --below) {
      const Floats* block = factor.block(below, p) + first;
      unroll<Cells>([&](int c) {
        const auto known = load<Floats>(x[c] + Int64{below} * float_lanes);
        unroll<width>([&](int k) { sums[c * width + k] = fused(block[k], known, sums[c * width + k]); });
      });
    }
    const auto totals = std::bit_cast<std::array<std::array<float, width>, float_lanes / width>>(sum_each(sums));
    unroll<Cells>([&](int c) { store(reinterpret_cast<float*>(&overlaps[c]) + first, totals[c]); });
  }
  return overlaps;
}

// The factor of a leading block is the leading block of the factor, so any d up to the factored one will do.
template <std::size_t Cells>
[[gnu::noinline]] QFLIP_FLATTEN void substitute(Triangle factor, const Square* inverses, const CellBatch& cells,
                                                std::array<int, Cells> problems, Rows<float> right_side,
                                                Rows<float> solution) {
  std::array<float*, Cells> x;
  std::array<int, Cells> d;
  unroll<Cells>([&](int c) { std::tie(x[c], d[c]) = std::pair(solution[problems[c]], cells.columns_of(problems[c])); });
  // x ← block·(from − less), where entries past a cell's d are zero.
  const auto finish_panel = [&](int first, const Floats* block, Rows<float> from,
                                const std::array<Floats, Cells>& less) {
    const auto put = [&](int c, Floats values) {
      store(x[c] + first, lane_numbers() + first < d[c] ? values : Floats{});
    };
    unroll<Cells>([&](int c) { put(c, load<Floats>(from[problems[c]] + first) - less[c]); });
    const auto products = combine(block, x, first, float_lanes);
    unroll<Cells>([&](int c) { put(c, products[c]); });
  };
  const int panels = divide_up(d.back(), float_lanes);
  for (int p = 0; p < panels; ++p)
    finish_panel(p * float_lanes, inverses[p].data(), right_side, combine(factor.panel(p), x, 0, p * float_lanes));
  for (int p = panels - 1; p >= 0; --p)
    finish_panel(p * float_lanes, factor.block(p, p), solution, overlaps_below(factor, p, panels, x));
}

}  // namespace

void PanelCholesky::factor(const BasisBatch& basis, float shift, int* failed) {
  for (int problem = 0; problem < basis.problems; ++problem) {
    const Triangle matrix{factors_[problem]};
    gram_matrix(basis, problem, packed_, matrix);
    for (int j = 0; j < panels_ * float_lanes; ++j) {
      matrix.panel(j / float_lanes)[j][j % float_lanes] += j < basis.columns ? shift : 1.0F;
    }
  }
  for (int problem = 0; problem < basis.problems; ++problem) {
    const Triangle matrix{factors_[problem]};
    const auto source = [matrix](int panel) { return matrix.panel(panel); };
    bool positive = true;
    for_each_strip(panels_, FloatArithmetic::tile_panels, [&](int first_row, int rows, int column) {
      if (column > 0) update_blocks<FloatArithmetic>(matrix, first_row, rows, column, source, column * float_lanes, -1);
      Floats* diagonal = matrix.block(column, column);
      if (first_row == column) positive &= invert_diagonal_block(diagonal, inverses_[problem][column]);
      for (int row = larger(first_row, column + 1); row < first_row + rows; ++row) {
        divide_block(matrix.block(row, column), diagonal);
      }
    });
    failed[problem] = positive ? 0 : 1;
  }
}

void PanelCholesky::solve(const CellBatch& cells, Rows<float> right_side, Rows<float> solution) const {
  for_each_tile(cells, [&](int trial, auto problems, int /*columns*/) {
    substitute({factors_[trial]}, inverses_[trial], cells, problems, right_side, solution);
  });
}

}  // namespace qflip::cpu

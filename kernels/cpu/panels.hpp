// Products of matrices stored as panels. A panel is `float_lanes` rows, kept as one vector for each column.
#pragma once

#include "kernels/cpu/simd.hpp"

namespace qflip::cpu {

// The lower triangle of a symmetric or triangular matrix. Panel p has (p+1)·float_lanes columns.
struct Triangle {
  Floats* vectors;

  static Int64 size(int panels) { return Int64{panels} * (panels + 1) / 2 * float_lanes; }
  [[nodiscard]] Floats* panel(int index) const { return vectors + size(index); }
  [[nodiscard]] Floats* block(int row, int column) const { return panel(row) + Int64{column} * float_lanes; }
};

struct FloatArithmetic {
  using Vector = Floats;
  static constexpr int tile_panels = 3;

  static Floats accumulate(Floats a, Floats b, Floats sum) { return fused(a, b, sum); }
};

// One register tile: `Panels` panels from `first_row` down, and `Columns` columns from lane `lane` of panel `column`.
template <class Arithmetic, int Panels, int Columns, class Source>
QFLIP_HOST_DEVICE void update_tile(Triangle target, int first_row, int column, int lane, Source source, int depth,
                                   float factor) {
  using Vector = typename Arithmetic::Vector;
  using Scalar = std::remove_cvref_t<decltype(Vector{}[0])>;
  std::array<std::array<Vector, Columns>, Panels> sums{};
  std::array<const Floats*, Panels> left;
  unroll<Panels>([&](int p) { left[p] = source(first_row + p); });
  const float* right = reinterpret_cast<const float*>(source(column)) + lane;
#pragma GCC unroll 4
  for (Int64 k = 0; k < depth; ++k) {
    unroll<Columns>([&](int c) {
      const auto b = broadcast<Vector>(load<Scalar>(right + k * float_lanes + c));
      unroll<Panels>([&](int p) { sums[p][c] = Arithmetic::accumulate(load<Vector>(left[p] + k), b, sums[p][c]); });
    });
  }
  unroll<Panels>([&](int p) {
    Floats* block = target.block(first_row + p, column) + lane;
    unroll<Columns>([&](int c) {
      block[c] = fused(__builtin_convertvector(sums[p][c], Floats), broadcast<Floats>(factor), block[c]);
    });
  });
}

// block(row, column) += factor · source(row) · source(column)ᵀ for each row in [first_row, first_row + rows).
template <class Arithmetic, int Panels = Arithmetic::tile_panels, class Source>
[[gnu::noinline]] QFLIP_FLATTEN void update_blocks(Triangle target, int first_row, int rows, int column, Source source,
                                                   int depth, float factor) {
  if constexpr (Panels > 1) {
    if (rows < Panels)
      return update_blocks<Arithmetic, Panels - 1>(target, first_row, rows, column, source, depth, factor);
  }
  constexpr int columns = smaller(float_lanes, Panels == 1 || vector_bytes == 64 ? 8 : 4);
  for (int lane = 0; lane < float_lanes; lane += columns) {
    update_tile<Arithmetic, Panels, columns>(target, first_row, column, lane, source, depth, factor);
  }
}

// Calls visit(first_row, rows, column) over the triangle. A strip of rows stays in cache while the columns pass by.
template <class Visit>
void for_each_strip(int panels, int strip_height, Visit visit) {
  for (int end = (panels - 1) % strip_height + 1; end <= panels; end += strip_height) {
    for (int column = 0; column < end; ++column) {
      const int first_row = larger(end - strip_height, column);
      visit(first_row, end - first_row, column);
    }
  }
}

}  // namespace qflip::cpu

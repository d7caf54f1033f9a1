#include "kernels/cpu/products.hpp"

#include "kernels/cpu/cell_tiles.hpp"

namespace qflip::cpu {
namespace {

template <class Real>
using VectorOf = std::conditional_t<sizeof(Real) == 4, Floats, Doubles>;

template <class Real>
constexpr int lanes_of = vector_bytes / sizeof(Real);

// How many sums for each cell leave registers for the factors.
template <int Cells>
constexpr int sums_per_cell = Cells == 1 ? 8 : (vector_bytes == 64 ? 4 : 8 / Cells);

template <class Real>
QFLIP_HOST_DEVICE VectorOf<Real> load_entries(const float* entries) {
  if constexpr (sizeof(Real) == 4) {
    return load<Floats>(entries);
  } else {
    return load_as_doubles(entries);
  }
}

// A few columns at a time, so that each is read as one stream.
template <class Real, int Cells>
[[gnu::noinline]] QFLIP_FLATTEN void multiply_tile(const BasisBatch& basis, int trial, std::array<int, Cells> problems,
                                                   int columns, Rows<Real> weights, Rows<Real> product) {
  using Vector = VectorOf<Real>;
  constexpr Int64 lanes = lanes_of<Real>;
  const Int64 rows = basis.rows;
  const Int64 stride = basis.column_stride();
  std::array<Real*, Cells> sums;
  unroll<Cells>([&](int c) { std::fill_n(sums[c] = product[problems[c]], round_up(rows, lanes), 0); });
  for_each_group<sums_per_cell<Cells>>(0, columns, [&](int first, auto width) {
    const float* corner = basis.column(trial, first);
    std::array<std::array<Vector, width>, Cells> factors;
    unroll<Cells * width>([&](int k) {
      factors[k / width][k % width] = broadcast<Vector>(weights[problems[k / width]][first + k % width]);
    });
    for (Int64 i = 0; i < rows; i += lanes) {
      std::array<Vector, Cells> partial;
      unroll<Cells>([&](int c) { partial[c] = load<Vector>(sums[c] + i); });
      unroll<width>([&](int j) {
        const Vector entries = load_entries<Real>(corner + j * stride + i);
        unroll<Cells>([&](int c) { partial[c] = fused(entries, factors[c][j], partial[c]); });
      });
      unroll<Cells>([&](int c) { store(sums[c] + i, partial[c]); });
    }
  });
}

template <class Real, int Cells>
[[gnu::noinline]] QFLIP_FLATTEN void multiply_tile_transposed(const BasisBatch& basis, int trial,
                                                              std::array<int, Cells> problems, int columns,
                                                              Rows<Real> residual, Rows<float> gradient) {
  using Vector = VectorOf<Real>;
  constexpr int lanes = lanes_of<Real>;
  const Int64 rows = basis.rows;
  const Int64 stride = basis.column_stride();
  std::array<const Real*, Cells> values;
  unroll<Cells>([&](int c) { values[c] = residual[problems[c]]; });
  for_each_group<sums_per_cell<Cells>>(0, columns, [&](int first, auto width) {
    constexpr int count = Cells * width;
    const float* corner = basis.column(trial, first);
    std::array<std::array<Vector, lanes>, divide_up(count, lanes)> sums{};
    for (Int64 i = 0; i < rows; i += lanes) {
      std::array<Vector, Cells> factors;
      unroll<Cells>([&](int c) { factors[c] = load<Vector>(values[c] + i); });
      unroll<width>([&](int j) {
        const Vector entries = load_entries<Real>(corner + j * stride + i);
        unroll<Cells>([&](int c) {
          Vector& sum = sums[(c * width + j) / lanes][(c * width + j) % lanes];
          sum = fused(entries, factors[c], sum);
        });
      });
    }
    std::array<Real, round_up(count, lanes)> totals;
    unroll<divide_up(count, lanes)>([&](Int64 k) { store(&totals[k * lanes], sum_each(sums[k])); });
    unroll<count>([&](int k) { gradient[problems[k / width]][first + k % width] = static_cast<float>(totals[k]); });
  });
}

}  // namespace

template <class Real>
void multiply_cells(const CellBatch& cells, Rows<Real> weights, Rows<Real> product) {
  for_each_tile(cells, [&]<std::size_t Cells>(int trial, std::array<int, Cells> problems, int columns) {
    multiply_tile<Real, Cells>(cells.basis, trial, problems, columns, weights, product);
  });
}

template <class Real>
void multiply_cells_transposed(const CellBatch& cells, Rows<Real> residual, Rows<float> gradient) {
  for_each_tile(cells, [&]<std::size_t Cells>(int trial, std::array<int, Cells> problems, int columns) {
    multiply_tile_transposed<Real, Cells>(cells.basis, trial, problems, columns, residual, gradient);
  });
}

template void multiply_cells(const CellBatch&, Rows<float>, Rows<float>);
template void multiply_cells(const CellBatch&, Rows<double>, Rows<double>);
template void multiply_cells_transposed(const CellBatch&, Rows<float>, Rows<float>);
template void multiply_cells_transposed(const CellBatch&, Rows<double>, Rows<float>);

}  // namespace qflip::cpu

// A float32 matrix times the vectors of up to four cells, in either precision, for one reading of the matrix. The
// matrix is a basis, or the lower triangular inverse of a Cholesky factor.
#pragma once

#include "kernels/cuda/tuned/warp.cuh"
#include "kernels/parallel/basis_products.hpp"

namespace qflip::cuda {

inline constexpr int product_warps = 8;
inline constexpr int cells_per_tile = 4;

// Of a triangular matrix, each problem takes the leading block of its own d, and gets zeros past that.
template <class Real, class Out>
struct CellProduct {
  CellBatch cells;  // whose `basis` is the matrix
  bool triangular;
  Rows<Real> in;
  Rows<Out> out;
  int parts;

  [[nodiscard]] QFLIP_HOST_DEVICE int tiles() const { return divide_up(cells.count, cells_per_tile); }
  [[nodiscard]] int blocks() const { return cells.basis.problems * parts * tiles(); }

  // Blocks that read the same entries are neighbours, so that all but the first find them in the cache.
  [[nodiscard]] __device__ int trial() const { return static_cast<int>(blockIdx.x) / tiles() / parts; }
  [[nodiscard]] __device__ int part() const { return static_cast<int>(blockIdx.x) / tiles() % parts; }

  [[nodiscard]] __device__ CellTile<cells_per_tile> tile() const {
    return {cells, trial(), static_cast<int>(blockIdx.x) % tiles() * cells_per_tile};
  }
};

// A block takes 128 rows, four to a lane, and its warps take the columns in turn.
template <int Cells, class Real>
__device__ __forceinline__ void multiply_rows(const CellProduct<Real, Real>& job,
                                              const CellTile<cells_per_tile>& tile) {
  const int first_row = 128 * job.part();
  const int rows = job.triangular ? round_up(tile.columns, 4) : job.cells.basis.rows;
  if (first_row >= rows) return;
  const int own_row = first_row + 4 * lane_index();
  const int depth = own_row >= rows ? 0 : (job.triangular ? smaller(tile.columns, own_row + 4) : tile.columns);
  const float* corner = job.cells.basis.column(job.trial(), 0) + own_row;
  const Int64 stride = job.cells.basis.column_stride();
  std::array<Four<Real>, Cells> sums{};
#pragma unroll 4
  for (int j = warp_index(); j < depth; j += product_warps) {
    const auto entries = *reinterpret_cast<const Four<float>*>(corner + j * stride);
#pragma unroll
    for (int k = 0; k < Cells; ++k) {
      const Real weight = job.in[tile.problems[k]][j];
#pragma unroll
      for (int i = 0; i < 4; ++i) sums[k][i] = multiply_add<Real>(entries[i], weight, sums[k][i]);
    }
  }
  auto* partials = static_cast<Four<Real>*>(dynamic_shared());
#pragma unroll
  for (int k = 0; k < Cells; ++k) {
    if (k >= tile.count) break;
    if (k > 0) __syncthreads();
    partials[thread_index()] = sums[k];
    __syncthreads();
    const int row = first_row + thread_index();
    if (thread_index() >= 128 || row >= rows) continue;
    Real total = 0;
#pragma unroll
    for (int warp = 0; warp < product_warps; ++warp)
      total += reinterpret_cast<const Real*>(partials)[128 * warp + thread_index()];
    job.out[tile.problems[k]][row] = job.triangular && row >= job.cells.columns_of(tile.problems[k]) ? 0 : total;
  }
}

template <class Real>
__global__ void __launch_bounds__(32 * product_warps)
    multiply_cells(const __grid_constant__ CellProduct<Real, Real> job) {
  const CellTile<cells_per_tile> tile = job.tile();
  if (tile.count == 1) multiply_rows<1>(job, tile);
  if (tile.count > 1) multiply_rows<cells_per_tile>(job, tile);
}

// A warp takes four columns, and each of its lanes four rows at a time.
template <int Cells, class Real>
__device__ __forceinline__ void multiply_columns(const CellProduct<Real, float>& job,
                                                 const CellTile<cells_per_tile>& tile) {
  const int first_column = 4 * (product_warps * job.part() + warp_index());
  if (first_column >= tile.columns) return;
  const int rows = job.triangular ? tile.columns : job.cells.basis.rows;
  std::array<const float*, 4> columns;
#pragma unroll
  for (int j = 0; j < 4; ++j)
    columns[j] = job.cells.basis.column(job.trial(), smaller(first_column + j, tile.columns - 1));
  std::array<std::array<Real, 4>, Cells> sums{};
#pragma unroll(Cells == 1 ? 2 : 1)
  for (int row = (job.triangular ? first_column : 0) + 4 * lane_index(); row < rows; row += 128) {
    std::array<Four<float>, 4> entries;
#pragma unroll
    for (int j = 0; j < 4; ++j) entries[j] = *reinterpret_cast<const Four<float>*>(columns[j] + row);
#pragma unroll
    for (int k = 0; k < Cells; ++k) {
      const auto values = *reinterpret_cast<const Four<Real>*>(job.in[tile.problems[k]] + row);
#pragma unroll
      for (int e = 0; e < 16; ++e)
        sums[k][e % 4] = multiply_add<Real>(entries[e % 4][e / 4], values[e / 4], sums[k][e % 4]);
    }
  }
#pragma unroll
  for (int k = 0; k < Cells; ++k) {
    const Real total = sum_four<32>(sums[k]);
    if (k < tile.count && lane_index() < 4)
      job.out[tile.problems[k]][first_column + lane_index()] = static_cast<float>(total);
  }
}

template <class Real>
__global__ void __launch_bounds__(32 * product_warps)
    multiply_cells_transposed(const __grid_constant__ CellProduct<Real, float> job) {
  const CellTile<cells_per_tile> tile = job.tile();
  if (tile.count == 1) multiply_columns<1>(job, tile);
  if (tile.count > 1) multiply_columns<cells_per_tile>(job, tile);
}

struct CellProducts {
  template <class Backend, class Real>
  static void multiply(Backend& backend, const CellBatch& cells, Rows<Real> weights, Rows<Real> product,
                       bool triangular = false) {
    const int parts = divide_up(triangular ? cells.basis.columns : cells.basis.rows, 128);
    const CellProduct<Real, Real> job{cells, triangular, weights, product, parts};
    backend.launch_kernel(multiply_cells<Real>,
                          {job.blocks(), 32 * product_warps, 32 * product_warps * sizeof(Four<Real>)}, job);
  }

  template <class Backend, class Real>
  static void multiply_transposed(Backend& backend, const CellBatch& cells, Rows<Real> residual, Rows<float> gradient,
                                  bool triangular = false) {
    const CellProduct<Real, float> job{cells, triangular, residual, gradient,
                                       divide_up(cells.basis.columns, 4 * product_warps)};
    // A warp for every four columns is too few for a handful of tall, narrow bases.
    if (!triangular && job.blocks() < 64 && cells.basis.rows > 4096)
      return TeamProducts::multiply_transposed(backend, cells, residual, gradient);
    backend.launch_kernel(multiply_cells_transposed<Real>, {job.blocks(), 32 * product_warps}, job);
  }
};

}  // namespace qflip::cuda

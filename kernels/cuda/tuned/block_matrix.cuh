// A symmetric D × D matrix in a block's registers, which tensor cores form as a Gram matrix and then invert.
//
// The block has 2·D threads, and warp w has rows 16w to 16w + 15, as the tiles of tensor_core.cuh.
#pragma once

#include "kernels/cuda/tuned/tensor_core.cuh"

namespace qflip::cuda {

template <int D>
class BlockMatrix {
 public:
  static constexpr int warps = D / 16;

  // Two boards are used in turn, so that one barrier is enough for each. A board holds a panel's tiles, and then its
  // pivot's inverse.
  using Board = std::array<std::array<SplitHalves, 32>, D / 8 + 2>;
  using Boards = std::array<Board, 2>;

  explicit __device__ BlockMatrix(Boards& boards) : boards_(boards) {}

  static __device__ __forceinline__ int g() { return lane_index() / 4; }
  static __device__ __forceinline__ int c() { return lane_index() % 4; }

  // Each four lanes share two rows: side 0 and side 1.
  static __device__ __forceinline__ int row(int side) { return 16 * warp_index() + 8 * side + g(); }

  static __device__ __forceinline__ float sum_along_row(float value) {
    value += __shfl_xor_sync(whole_warp, value, 1);
    return value + __shfl_xor_sync(whole_warp, value, 2);
  }

  __device__ __forceinline__ void clear() { tiles_ = {}; }

  __device__ __forceinline__ void scale(float factor) {
#pragma unroll
    for (int k = 0; k < D / 2; ++k) tiles_[k / 4][k % 4] *= factor;
  }

  // Adds GᵀG for sixteen rows of G. Each lane gives four of them, in columns row(0) and row(1).
  __device__ __forceinline__ void add_products(const std::array<Halves, 2>& own) {
    Board& board = boards_[turn_ ^= 1];
    board[warp_index()][lane_index()] = {own[0], own[1]};
    __syncthreads();
#pragma unroll
    for (int other = 0; other < warps; ++other) {
      const SplitHalves columns = board[other][lane_index()];
      multiply_add_tile(own[0], own[1], columns.high, tiles_[2 * other]);
      multiply_add_tile(own[0], own[1], columns.low, tiles_[2 * other + 1]);
    }
  }

  // The sweep operator on pivots [first, last), up to sixteen at once. With P their block, and U their columns less the
  // identity, A ← A − U·P⁻¹·Uᵀ. Once the first d are swept, the leading d × d block is 2I − M⁻¹, where M is what that
  // block was at first. So nested cells cost nothing more.
  __device__ __forceinline__ void sweep(int first, int last) {
#pragma unroll 1  // unrolled, the kernel outgrows the instruction cache
    for (int block = first / 16; 16 * block < last; ++block) {
      const int low = larger(first - 16 * block, 0);
      const int high = smaller(last - 16 * block, 16);
      Square panel = square_at(block);
      for_each_entry(panel,
                     [&](float& entry, int, int column) { entry = column >= low && column < high ? entry : 0.0F; });
      Board& board = boards_[turn_ ^= 1];
      if (warp_index() == block) {
        const Square inverse = negated_inverse(panel, low, high);
        board[D / 8][lane_index()] = rows_of(inverse, 0);
        board[D / 8 + 1][lane_index()] = rows_of(inverse, 1);
        for_each_entry(panel,
                       [&](float& entry, int i, int j) { entry -= i == j && j >= low && j < high ? 1.0F : 0.0F; });
      }
      const SplitHalves top = rows_of(panel, 0);
      const SplitHalves bottom = rows_of(panel, 1);
      board[2 * warp_index()][lane_index()] = top;
      board[2 * warp_index() + 1][lane_index()] = bottom;
      __syncthreads();
      Square scaled{};
      multiply_add_tile(top, bottom, board[D / 8][lane_index()], scaled[0]);
      multiply_add_tile(top, bottom, board[D / 8 + 1][lane_index()], scaled[1]);
      const SplitHalves scaled_top = rows_of(scaled, 0);
      const SplitHalves scaled_bottom = rows_of(scaled, 1);
#pragma unroll
      for (int tile = 0; tile < D / 8; ++tile)
        multiply_add_tile(scaled_top, scaled_bottom, board[tile][lane_index()], tiles_[tile]);
    }
  }

  // Entries row(0) and row(1) of M⁻¹·vector, for a vector that is zero past the swept pivots.
  [[nodiscard]] __device__ __forceinline__ std::array<float, 2> solve(const std::array<float, D>& vector) const {
    std::array<float, 2> sums{};
#pragma unroll
    for (int k = 0; k < D / 2; ++k)
      sums[k % 4 / 2] = fmaf(tiles_[k / 4][k % 4], vector[k / 4 * 8 + 2 * c() + k % 2], sums[k % 4 / 2]);
    return {2 * vector[row(0)] - sum_along_row(sums[0]), 2 * vector[row(1)] - sum_along_row(sums[1])};
  }

  // This warp's part of Σ|M⁻¹ⱼⱼ|, once d pivots are swept.
  [[nodiscard]] __device__ __forceinline__ float inverse_trace(int d) const {
    Square diagonal = square_at(warp_index());
    float sum = 0;
    for_each_entry(diagonal, [&](float& entry, int i, int j) {
      sum += i == j && 16 * warp_index() + i < d ? fabsf(2 - entry) : 0.0F;
    });
    return warp_sum(sum);
  }

 private:
  using Square = std::array<Tile, 2>;  // 16 × 16

  // Calls visit(entry, row, column).
  template <class Visit>
  static __device__ __forceinline__ void for_each_entry(Square& square, Visit visit) {
#pragma unroll
    for (int k = 0; k < 8; ++k) visit(square[k / 4][k % 4], g() + k % 4 / 2 * 8, k / 4 * 8 + 2 * c() + k % 2);
  }

  // Registers cannot be indexed, so every block is tried.
  [[nodiscard]] __device__ __forceinline__ Square square_at(int block) const {
    Square square{};
#pragma unroll
    for (int k = 0; k < D / 2; ++k)
      square[k / 4 % 2][k % 4] = k / 8 == block ? tiles_[k / 4][k % 4] : square[k / 4 % 2][k % 4];
    return square;
  }

  static __device__ __forceinline__ SplitHalves rows_of(const Square& square, std::size_t side) {
    return split_halves(square[0][2 * side], square[0][2 * side + 1], square[1][2 * side], square[1][2 * side + 1]);
  }

  // −P⁻¹, by the same sweep a pivot at a time. What it holds outside P meets only the panel's zeros.
  static __device__ __forceinline__ Square negated_inverse(Square square, int low, int high) {
    for_each_entry(square, [&](float& entry, int i, int) { entry = i >= low && i < high ? entry : 0.0F; });
#pragma unroll 1
    for (int k = low; k < high; ++k) {
      const bool late = k >= 8;
      const bool odd = k % 2 != 0;
      std::array<float, 2> down;                   // column k
      std::array<std::array<float, 2>, 2> across;  // row k
#pragma unroll
      for (int i = 0; i < 2; ++i) {
        const int even = 2 * i;
        down[i] = late ? (odd ? square[1][even + 1] : square[1][even]) : (odd ? square[0][even + 1] : square[0][even]);
#pragma unroll
        for (int j = 0; j < 2; ++j) {
          across[i][j] = __shfl_sync(whole_warp, late ? square[i][2 + j] : square[i][j], k % 8 * 4 + c()) -
                         (8 * i + 2 * c() + j == k ? 1.0F : 0.0F);
        }
      }
      const float scale = -1 / __shfl_sync(whole_warp, late ? down[1] : down[0], k % 8 * 4 + k % 8 / 2);
#pragma unroll
      for (int i = 0; i < 2; ++i)
        down[i] = scale * (__shfl_sync(whole_warp, down[i], 4 * g() + k % 8 / 2) - (g() + 8 * i == k ? 1.0F : 0.0F));
#pragma unroll
      for (int e = 0; e < 8; ++e)
        square[e / 4][e % 4] = fmaf(down[e % 4 / 2], across[e / 4][e % 2], square[e / 4][e % 4]);
    }
    for_each_entry(square, [&](float& entry, int i, int j) { entry -= i == j ? 2.0F : 0.0F; });
    return square;
  }

  Boards& boards_;
  std::array<Tile, D / 8> tiles_;
  int turn_ = 0;
};

}  // namespace qflip::cuda

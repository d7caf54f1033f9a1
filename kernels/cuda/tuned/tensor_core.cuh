// A warp's 16 × 16 by 16 × 8 product in float16, with float32 sums.
//
// With g = lane / 4 and c = lane % 4, a lane holds:
//   of A, rows g and g + 8, and of B, column g, each at k = 2c, 2c + 1 (`front`) and k = 2c + 8, 2c + 9 (`back`);
//   of the sums, (g, 2c), (g, 2c + 1), (g + 8, 2c), (g + 8, 2c + 1).
#pragma once

#ifdef __CUDACC__
#include <cuda_fp16.h>
#endif

#include "kernels/cuda/tuned/warp.cuh"

namespace qflip::cuda {

using Tile = std::array<float, 4>;

struct Halves {
  Uint32 front;
  Uint32 back;
};

#ifdef __CUDACC__
__device__ inline Uint32 pack_halves(float first, float second) {
  const __half2 both = __floats2half2_rn(first, second);
  return reinterpret_cast<const Uint32&>(both);
}

__device__ inline std::array<float, 2> unpack_halves(Uint32 packed) {
  const float2 both = __half22float2(reinterpret_cast<const __half2&>(packed));
  return {both.x, both.y};
}

// The same for eight values of k, which is all that compute capability 7.5 has.
__device__ inline void multiply_add_half_tile(Uint32 top, Uint32 bottom, Uint32 column, Tile& sums) {
  asm volatile("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};"
               : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
               : "r"(top), "r"(bottom), "r"(column));
}
#endif

__device__ inline void multiply_add_tile(Halves top, Halves bottom, Halves column, Tile& sums) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
               : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
               : "r"(top.front), "r"(bottom.front), "r"(top.back), "r"(bottom.back), "r"(column.front),
                 "r"(column.back));
#else
  multiply_add_half_tile(top.front, bottom.front, column.front, sums);
  multiply_add_half_tile(top.back, bottom.back, column.back, sums);
#endif
}

// Four float32 values as the sum of two float16 each, which keeps 22 bits.
struct alignas(16) SplitHalves {
  Halves high;
  Halves low;
};

__device__ inline SplitHalves split_halves(float a, float b, float c, float d) {
  const Halves high{pack_halves(a, b), pack_halves(c, d)};
  const auto front = unpack_halves(high.front);
  const auto back = unpack_halves(high.back);
  return {high, {pack_halves(a - front[0], b - front[1]), pack_halves(c - back[0], d - back[1])}};
}

__device__ inline void multiply_add_tile(SplitHalves top, SplitHalves bottom, SplitHalves column, Tile& sums) {
  multiply_add_tile(top.low, bottom.low, column.high, sums);
  multiply_add_tile(top.high, bottom.high, column.low, sums);
  multiply_add_tile(top.high, bottom.high, column.high, sums);
}

}  // namespace qflip::cuda

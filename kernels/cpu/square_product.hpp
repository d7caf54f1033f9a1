// A matrix product that stays in cache, and so runs at the rate of the processor's multiply-add units.
#pragma once

#include "kernels/cpu/simd.hpp"

namespace qflip::cpu {

struct SquareProduct {
  template <class T>
  static constexpr int gemm_size = sizeof(T) == 4 ? 144 : 96;

  // c = a·b, column-major, for a size that is a multiple of three vectors.
  template <class T>
  QFLIP_FLATTEN static void multiply_squares(Int64 size, const T* a, const T* b, T* c) {
    using Vector = std::conditional_t<sizeof(T) == 4, Floats, Doubles>;
    constexpr Int64 lanes = vector_bytes / sizeof(T);
    for (Int64 i = 0; i < size; i += 3 * lanes) {
      for (Int64 j = 0; j < size; j += 4) {
        std::array<Vector, 12> sums{};
        for (Int64 k = 0; k < size; ++k) {
          unroll<12>([&](int t) {
            sums[t] = fused(load<Vector>(a + k * size + i + t % 3 * lanes),
                            broadcast<Vector>(b[(j + t / 3) * size + k]), sums[t]);
          });
        }
        unroll<12>([&](int t) { store(c + (j + t / 3) * size + i + t % 3 * lanes, sums[t]); });
      }
    }
  }
};

}  // namespace qflip::cpu

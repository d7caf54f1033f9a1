// What the tuned kernels share. They are plain CUDA, and the tests compile the same source against an emulator.
#pragma once

#include <array>

#include "kernels/portable.hpp"

namespace qflip::cuda {

inline constexpr unsigned whole_warp = 0xFFFFFFFFU;

struct LaunchShape {
  int blocks;
  int threads;
  int shared_bytes = 0;
};

// Four neighbours, which one instruction loads.
template <class T>
struct alignas(16) Four : std::array<T, 4> {};

#ifdef __CUDACC__
__device__ inline void* dynamic_shared() {
  extern __shared__ __align__(16) unsigned char tuned_shared[];
  return tuned_shared;
}
#endif

__device__ inline int thread_index() { return static_cast<int>(threadIdx.x); }
__device__ inline int lane_index() { return static_cast<int>(threadIdx.x % 32); }
__device__ inline int warp_index() { return static_cast<int>(threadIdx.x / 32); }
__device__ inline bool any_lane(bool vote) { return __ballot_sync(whole_warp, vote) != 0; }

template <class T, class Combine>
__device__ T warp_reduce(T value, Combine combine) {
#pragma unroll
  for (int lanes = 16; lanes > 0; lanes /= 2) value = combine(value, __shfl_xor_sync(whole_warp, value, lanes));
  return value;
}

template <class T>
__device__ T warp_sum(T value) {
  return warp_reduce(value, [](T a, T b) { return a + b; });
}

// Four sums over each `Lanes` neighbouring lanes, for little more than the cost of one. Lane l gets sum l % 4.
template <int Lanes, class Real>
__device__ __forceinline__ Real sum_four(const std::array<Real, 4>& terms) {
  const auto trade = [](Real even, Real odd, int bit) {
    const bool upper = (lane_index() & bit) != 0;
    return (upper ? odd : even) + __shfl_xor_sync(whole_warp, upper ? even : odd, bit);
  };
  const Real front = trade(terms[0], terms[1], 1);
  Real sum = trade(front, trade(terms[2], terms[3], 1), 2);
#pragma unroll
  for (int bit = 4; bit < Lanes; bit *= 2) sum += __shfl_xor_sync(whole_warp, sum, bit);
  return sum;
}

}  // namespace qflip::cuda

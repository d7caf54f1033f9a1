// The `Lanes` neighbouring lanes of a warp that run one learner. Every exchange involves the whole warp, so the
// learners of a warp must make the same calls together, even where only one of them needs the answer.
#pragma once

#include <bit>
#include <limits>

#include "kernels/cuda/tuned/warp.cuh"
#include "kernels/random/philox.hpp"

namespace qflip::cuda {

// From compute capability 8.0, one instruction finds the least of a warp's integers.
#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 800
// Turns the bits of floating-point numbers into integers that sort as the numbers do, and back.
template <class Bits>
__device__ Bits sortable(Bits bits) {
  return bits ^ (bits >> (8 * sizeof(Bits) - 1) & std::numeric_limits<Bits>::max());
}

__device__ inline float warp_least(float value) {
  return std::bit_cast<float>(sortable(__reduce_min_sync(whole_warp, sortable(std::bit_cast<int>(value)))));
}

__device__ inline double warp_least(double value) {
  const Int64 key = sortable(std::bit_cast<Int64>(value));
  const auto own_high = static_cast<int>(key >> 32);
  const int high = __reduce_min_sync(whole_warp, own_high);
  const Uint32 low = __reduce_min_sync(whole_warp, own_high == high ? static_cast<Uint32>(key) : UINT32_MAX);
  return std::bit_cast<double>(sortable(static_cast<Int64>(static_cast<Uint64>(high) << 32 | low)));
}
#else
template <class Real>
__device__ Real warp_least(Real value) {
  return warp_reduce(value, [](Real a, Real b) { return std::fmin(a, b); });  // symmetric, even with a NaN
}
#endif

template <int Lanes>
struct LaneGroup {
  using RandomReader = RandomStream;

  static constexpr int lanes = Lanes;

  static __device__ int member() { return static_cast<int>(threadIdx.x % Lanes); }
  static __device__ bool leads() { return member() == 0; }
  static __device__ void sync() { __syncwarp(); }

  template <class T>
  static __device__ T from(int source, T value) {
    return __shfl_sync(whole_warp, value, source, Lanes);
  }

  // Whether it holds for any learner of the warp. A learner's lanes must agree.
  static __device__ bool any_learner(bool holds) { return Lanes == 32 ? holds : any_lane(holds); }

  // Bit k is member k's vote.
  static __device__ unsigned ballot(bool vote) {
    return __ballot_sync(whole_warp, vote) >> (lane_index() - member()) & whole_warp >> (32 - Lanes);
  }

  // Appends to a list an item for each member that has one. Returns the place for this member's.
  static __device__ int append(bool has_item, int& length) {
    const unsigned items = ballot(has_item);
    const int place = length + __popc(items & ((1U << member()) - 1));
    length += __popc(items);
    return place;
  }

  // Every member gets the same bits.
  template <class Real>
  static __device__ Real sum(Real value) {
#pragma unroll
    for (int bit = 1; bit < Lanes; bit *= 2) value += __shfl_xor_sync(whole_warp, value, bit);
    return value;
  }

  // Of this member and those before it.
  template <class Real>
  static __device__ Real running_sum(Real value) {
#pragma unroll
    for (int distance = 1; distance < Lanes; distance *= 2) {
      const Real earlier = from(member() - distance, value);
      if (member() >= distance) value += earlier;
    }
    return value;
  }

  template <class Real>
  static __device__ Real least(Real value) {
    if constexpr (Lanes == 32) {
      return warp_least(value);
    } else {
#pragma unroll
      for (int bit = 1; bit < Lanes; bit *= 2) value = std::fmin(value, __shfl_xor_sync(whole_warp, value, bit));
      return value;
    }
  }
};

}  // namespace qflip::cuda

// Sorts up to 1,024 values in one warp's registers, and counts their inversions on the way.
//
// A key is a value's code, which rises with it, above its index. Merging two sorted halves moves each entry of the
// upper half down past the entries that it is inverted with, so the inversions are the sum of those moves.
#pragma once

#include <bit>

#include "kernels/cuda/tuned/warp.cuh"

namespace qflip::cuda {

// Lane l holds places l·E to l·E + E − 1.
template <int E>
class WarpKeys {
 public:
  static constexpr int size = 32 * E;

  std::array<Uint32, E> keys;

  static __device__ int index_of(Uint32 key) { return static_cast<int>(key % size); }
  static __device__ bool share_code(Uint32 a, Uint32 b) { return (a ^ b) < size; }

  // Places from n on get a code above every value's. Values within `width` of each other count as close.
  __device__ WarpKeys(const std::array<float, E>& values, int n, float width) {
    const int first = lane_index() * E;
    float low = INFINITY;
    float high = -INFINITY;
#pragma unroll
    for (int e = 0; e < E; ++e) {
      low = first + e < n ? fminf(low, values[e]) : low;
      high = first + e < n ? fmaxf(high, values[e]) : high;
    }
    low = warp_reduce(low, [](float a, float b) { return fminf(a, b); });
    high = warp_reduce(high, [](float a, float b) { return fmaxf(a, b); });
    const float scale = (last_code - 7) / fmaxf(high - low, 1e-30F);
#pragma unroll
    for (int e = 0; e < E; ++e) {
      // Adding 2²³ leaves the rounded integer in a float's low bits.
      const Uint32 code = std::bit_cast<Uint32>(fmaf(values[e] - low, scale, 0x1p23F)) & 0x7FFFFFU;
      keys[e] = (first + e < n ? code : last_code) * size + first + e;
    }
    // Two values may part by the width, by their rounding to float32, and by the rounding of their codes.
    const float reach = fminf((width + 0x1p-21F * fmaxf(high, -low)) * scale + 2, last_code);
    close_ = (width > 0 ? static_cast<Uint32>(reach) : 0) * size + size - 1;
  }

  // A bitonic network. Returns this lane's part of the inversions among the keys.
  __device__ int sort() {
    int moves = 0;
#pragma unroll
    for (int half = 1; half < E; half *= 2) {
      exchange_within(2 * half - 1, half);
      moves += finish_merge(half / 2, half);
    }
#pragma unroll 1  // unrolled, the kernel outgrows the instruction cache
    for (int lanes = 1; lanes < 32; lanes *= 2) {
      exchange_across<E - 1>(2 * lanes - 1, lanes);
#pragma unroll 1
      for (int step = lanes / 2; step > 0; step /= 2) exchange_across<0>(step, step);
      moves += finish_merge(E / 2, lanes * E);
    }
    return moves;
  }

  // Whether, once sorted, some neighbours are too close for their codes to tell their order.
  [[nodiscard]] __device__ bool has_close_codes(int n) const {
    const int first = lane_index() * E;
    const auto close = [&](Uint32 before, Uint32 key) { return key - (before & -Uint32{size}) <= close_; };
    const Uint32 before = __shfl_sync(whole_warp, keys[E - 1], lane_index() - 1);
    bool found = first > 0 && first < n && close(before, keys[0]);
#pragma unroll
    for (int e = 1; e < E; ++e) found |= first + e < n && close(keys[e - 1], keys[e]);
    return any_lane(found);
  }

  // Writes the keys to `settled` in the stable order of `values`. Returns this lane's part of the inversions that the
  // codes hid. Both arrays hold `size` keys.
  __device__ int settle(const double* values, int n, Uint32* spare, Uint32* settled) const {
#pragma unroll
    for (int e = 0; e < E; ++e) spare[lane_index() * E + e] = settled[lane_index() * E + e] = keys[e];
    __syncwarp();
    int inversions = 0;
#pragma unroll 1
    for (int place = lane_index(); place < n; place += 32) {
      const Uint32 key = spare[place];
      const auto value_at = [&](int other) { return values[index_of(spare[other])]; };
      int target = place;
#pragma unroll 1
      for (int other = place - 1; other >= 0 && share_code(key, spare[other]); --other)
        target -= value_at(other) > values[index_of(key)];
      inversions += place - target;
#pragma unroll 1
      for (int other = place + 1; other < n && share_code(key, spare[other]); ++other)
        target += value_at(other) < values[index_of(key)];
      settled[target] = key;
    }
    __syncwarp();
    return inversions;
  }

 private:
  static constexpr Uint32 last_code = (1U << smaller(32 - std::countr_zero(Uint32{size}), 23)) - 1;

  // Places e and e ^ partner trade keys, so that the one whose `upper` bit is set has the larger.
  __device__ __forceinline__ void exchange_within(int partner, int upper) {
#pragma unroll
    for (int e = 0; e < E; ++e) {
      if ((e & upper) != 0) continue;
      const Uint32 least = smaller(keys[e], keys[e ^ partner]);
      keys[e ^ partner] = larger(keys[e], keys[e ^ partner]);
      keys[e] = least;
    }
  }

  // The same between lanes, with place e meeting the partner's e ^ Mirror.
  template <int Mirror>
  __device__ __forceinline__ void exchange_across(int partner, int upper) {
    std::array<Uint32, E> others;
#pragma unroll
    for (int e = 0; e < E; ++e) others[e] = __shfl_xor_sync(whole_warp, keys[e ^ Mirror], partner);
#pragma unroll
    for (int e = 0; e < E; ++e)
      keys[e] = (lane_index() & upper) != 0 ? larger(keys[e], others[e]) : smaller(keys[e], others[e]);
  }

  // Returns how far the entries from upper halves have moved down.
  __device__ __forceinline__ int finish_merge(int first_step, int half) {
#pragma unroll
    for (int step = E / 2; step > 0; step /= 2) {
      if (step <= first_step) exchange_within(step, step);
    }
    int moved = 0;
#pragma unroll
    for (int e = 0; e < E; ++e) {
      const int place = lane_index() * E + e;
      moved += ((place & half) - static_cast<int>(keys[e] & half)) * place;
    }
    return moved >> __popc(half - 1);
  }

  Uint32 close_;  // the largest gap from one key's code to a close key
};

}  // namespace qflip::cuda

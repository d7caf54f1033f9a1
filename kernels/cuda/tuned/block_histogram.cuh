// `--by-ratio` for short vectors, a block to a problem. Float32 decides nearly every pair, and float64 the rest.
#pragma once

#include "kernels/cuda/tuned/warp.cuh"
#include "kernels/flips/count_all_pairs.hpp"

namespace qflip::cuda {

inline constexpr int most_block_bins = 4096;

// As bin_slot, or −1 if rounding to float32 could have changed the answer.
__device__ inline int rough_bin_slot(float first_q, float second_q, float first_fit, float second_fit, float width,
                                     int bins) {
  const float high = fmaxf(first_q, second_q);
  const float ratio = __fdividef(static_cast<float>(bins) * fminf(first_q, second_q), high);
  const float bin = floorf(ratio);
  const float slack = 0x1p-20F * ratio;
  const float against = second_q > first_q ? first_fit - second_fit : second_fit - first_fit;
  const bool sure_of_bin = high > 1e-30F && ratio - bin >= slack && bin + 1 - ratio > slack && first_q != second_q;
  const bool sure_of_flip = fabsf(against) > 2 * width + 0x1p-22F * fabsf(first_fit) + 1e-30F;
  return sure_of_bin && sure_of_flip ? 2 * static_cast<int>(bin) + (against > 0) : -1;
}

// Takes 8·(N + bins) bytes of dynamic shared memory.
static __global__ void bin_pairs(Comparison values, int bins, Rows<BinOutcome> histogram) {
  const int n = values.n;
  const int threads = static_cast<int>(blockDim.x);
  auto* rough_q = static_cast<float*>(dynamic_shared());
  float* rough_fit = rough_q + n;
  auto* counters = reinterpret_cast<unsigned*>(rough_fit + n);
  const double* q = values.q[blockIdx.x];
  const double* fit = values.fit[blockIdx.x];
  const double width = values.tie_width[blockIdx.x];
  const auto rough_width = static_cast<float>(width);
  for (int i = thread_index(); i < n; i += threads) {
    rough_q[i] = static_cast<float>(q[i]);
    rough_fit[i] = static_cast<float>(fit[i]);
  }
  for (int slot = thread_index(); slot < 2 * bins; slot += threads) counters[slot] = 0;
  __syncthreads();
  // With the entries in a ring, each meets the half that follows it, so that all have the same work.
  for (int i = thread_index(); i < n; i += threads) {
    const int partners = (n - 1) / 2 + (n % 2 == 0 && i < n / 2);
    const float own_q = rough_q[i];
    const float own_fit = rough_fit[i];
    for (int offset = 1; offset <= partners; ++offset) {
      const int j = i + offset < n ? i + offset : i + offset - n;
      int slot = rough_bin_slot(own_q, rough_q[j], own_fit, rough_fit[j], rough_width, bins);
      if (slot < 0) slot = bin_slot(q[i], q[j], fit[i] - fit[j], width, bins);
      atomicAdd(counters + slot, 1U);
    }
  }
  __syncthreads();
  for (int slot = 2 * thread_index(); slot < 2 * bins; slot += 2 * threads)
    histogram[blockIdx.x][slot / 2] = {counters[slot] + counters[slot + 1], counters[slot + 1]};
}

}  // namespace qflip::cuda

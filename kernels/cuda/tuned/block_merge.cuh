// Counts inversions by a merge sort in which a block works on one tile of the array in shared memory. A value that a
// merge takes from the right run is out of order with everything still waiting in the left one.
#pragma once

#include <bit>

#include "kernels/cuda/tuned/warp.cuh"
#include "kernels/parallel/merge_inversions.hpp"

namespace qflip::cuda {

inline constexpr int merge_share = 17;  // values for each thread; odd, so that threads start in different banks

using MergeShare = std::array<Uint32, merge_share>;

// Values are below UINT32_MAX, which pads the last tile.
struct MergePass {
  int length;
  int tile;
  int run;  // the length of the sorted runs in `from`
  Rows<Uint32> from;
  Rows<Uint32> to;
  Rows<int> splits;  // for each tile of `to`, how many values before it come from its left run
  Rows<Uint64> totals;

  [[nodiscard]] QFLIP_HOST_DEVICE int tiles() const { return divide_up(length, tile); }
  [[nodiscard]] QFLIP_HOST_DEVICE int pair_start(int place) const { return place / (2 * run) * (2 * run); }
  [[nodiscard]] QFLIP_HOST_DEVICE int left_size(int start) const { return smaller(run, length - start); }
  [[nodiscard]] QFLIP_HOST_DEVICE int right_size(int start) const {
    return smaller(run, length - start - left_size(start));
  }
};

// Merges one thread's share, from output `first` of two adjacent runs. `beyond` more values of the left run lie past
// this part of it. The word after the runs is read, and not used.
__device__ __forceinline__ Uint64 merge_into(MergeShare& merged, const Uint32* runs, int left_size, int right_size,
                                             int first, int beyond) {
  const int end = left_size + right_size;
  int i = taken_from_left(runs, left_size, right_size, first);
  int j = left_size + first - i;
  Uint32 left = runs[i];
  Uint32 right = runs[j];
  Uint32 inversions = 0;  // at most 17·2²⁷
#pragma unroll
  for (Uint32& value : merged) {
    const bool from_right = j < end && (i >= left_size || right < left);
    value = from_right ? right : left;
    inversions += from_right ? beyond + left_size - i : 0;
    const Uint32 next = runs[from_right ? ++j : ++i];
    (from_right ? right : left) = next;
  }
  return inversions;
}

// Puts each thread's share back into shared memory, once all have read from it.
__device__ __forceinline__ void post_shares(const MergeShare& share, Uint32* values) {
  __syncthreads();
#pragma unroll
  for (int k = 0; k < merge_share; ++k) values[thread_index() * merge_share + k] = share[k];
  __syncthreads();
}

__device__ __forceinline__ void finish_tile(const MergePass& pass, int problem, int first, const Uint32* values,
                                            Uint64 inversions) {
  const int size = smaller(pass.tile, pass.length - first);
  for (int k = thread_index(); k < size; k += static_cast<int>(blockDim.x)) pass.to[problem][first + k] = values[k];
  inversions = warp_sum(inversions);
  if (lane_index() == 0) atomicAdd(reinterpret_cast<unsigned long long*>(pass.totals[problem]), inversions);
}

static __global__ void __launch_bounds__(512) sort_merge_tiles(const __grid_constant__ MergePass pass) {
  const int problem = static_cast<int>(blockIdx.x) / pass.tiles();
  const int first = static_cast<int>(blockIdx.x) % pass.tiles() * pass.tile;
  auto* values = static_cast<Uint32*>(dynamic_shared());
#pragma unroll
  for (int k = 0; k < merge_share; ++k) {
    const int place = k * static_cast<int>(blockDim.x) + thread_index();
    values[place] = first + place < pass.length ? pass.from[problem][first + place] : UINT32_MAX;
  }
  __syncthreads();
  MergeShare share;
  const int own = thread_index() * merge_share;
#pragma unroll
  for (int k = 0; k < merge_share; ++k) share[k] = values[own + k];
  // Each swap of neighbours undoes one inversion.
  int swaps = 0;
#pragma unroll
  for (int round = 0; round < merge_share; ++round) {
#pragma unroll
    for (int k = round % 2; k + 1 < merge_share; k += 2) {
      swaps += share[k] > share[k + 1];
      const Uint32 least = smaller(share[k], share[k + 1]);
      share[k + 1] = larger(share[k], share[k + 1]);
      share[k] = least;
    }
  }
  Uint64 inversions = swaps;
  post_shares(share, values);
  for (int threads = 1; threads < static_cast<int>(blockDim.x); threads *= 2) {
    const int start = (thread_index() & -(2 * threads)) * merge_share;
    inversions += merge_into(share, values + start, threads * merge_share, threads * merge_share, own - start, 0);
    post_shares(share, values);
  }
  finish_tile(pass, problem, first, values, inversions);
}

// Apart from the merge, so that the searches wait for memory side by side.
static __global__ void split_runs(const __grid_constant__ MergePass pass, int problems) {
  const int index = static_cast<int>(blockIdx.x * blockDim.x) + thread_index();
  if (index >= problems * pass.tiles()) return;
  const int problem = index / pass.tiles();
  const int first = index % pass.tiles() * pass.tile;
  const int start = pass.pair_start(first);
  pass.splits[problem][index % pass.tiles()] =
      taken_from_left(pass.from[problem] + start, pass.left_size(start), pass.right_size(start), first - start);
}

static __global__ void __launch_bounds__(512) merge_tiles(const __grid_constant__ MergePass pass) {
  const int problem = static_cast<int>(blockIdx.x) / pass.tiles();
  const int tile = static_cast<int>(blockIdx.x) % pass.tiles();
  const int first = tile * pass.tile;
  const int size = smaller(pass.tile, pass.length - first);
  const int start = pass.pair_start(first);
  const int whole_left = pass.left_size(start);
  const int left_begin = pass.splits[problem][tile];
  const bool ends_pair = first + size == start + whole_left + pass.right_size(start);
  const int left_end = ends_pair ? whole_left : pass.splits[problem][tile + 1];
  const int left_size = left_end - left_begin;
  const Uint32* left = pass.from[problem] + start + left_begin;
  const Uint32* right = pass.from[problem] + whole_left + first - left_begin;
  auto* values = static_cast<Uint32*>(dynamic_shared());
#pragma unroll
  for (int k = 0; k < merge_share; ++k) {
    const int place = k * static_cast<int>(blockDim.x) + thread_index();
    if (place < size) values[place] = place < left_size ? left[place] : right[place - left_size];
  }
  __syncthreads();
  MergeShare share;
  const int own = smaller(thread_index() * merge_share, size);
  const Uint64 inversions = merge_into(share, values, left_size, size - left_size, own, whole_left - left_end);
  post_shares(share, values);
  finish_tile(pass, problem, first, values, inversions);
}

template <class Backend>
class BlockMerge {
 public:
  // A tile is shorter than any array past 1,024, so that a short self-check runs every kernel.
  BlockMerge(Backend& backend, Memory<Backend>& memory, int length, int capacity)
      : backend_(backend),
        length_(length),
        threads_(
            std::clamp(static_cast<int>(std::bit_floor(static_cast<Uint32>((length - 1) / merge_share))), 32, 512)),
        splits_(memory.template rows<int>(capacity, divide_up(length, threads_ * merge_share))) {}

  // Adds #{i < j : values[i] > values[j]} to each problem's total. Destroys `values`.
  void count(int problems, Rows<Uint32> values, Rows<Uint32> scratch, Rows<Uint64> totals) {
    const int tile = threads_ * merge_share;
    MergePass pass{length_, tile, tile, values, scratch, splits_, totals};
    const LaunchShape shape{problems * pass.tiles(), threads_, 4 * (tile + merge_share + 1)};
    backend_.launch_kernel(sort_merge_tiles, shape, pass);
    for (; pass.run < length_; pass.run *= 2) {
      std::swap(pass.from, pass.to);
      backend_.launch_kernel(split_runs, {divide_up(shape.blocks, 32), 32}, pass, problems);
      backend_.launch_kernel(merge_tiles, shape, pass);
    }
  }

 private:
  Backend& backend_;
  int length_;
  int threads_;
  Rows<int> splits_;
};

}  // namespace qflip::cuda

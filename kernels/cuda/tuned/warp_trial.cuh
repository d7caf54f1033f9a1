// One warp counts a trial's flips. Codes order nearly every pair; where they cannot, in about one fit in forty, or
// where values tie, the values are compared in full.
#pragma once

#include "kernels/cuda/tuned/warp_sort.cuh"
#include "kernels/flips/measures.hpp"

namespace qflip::cuda {

inline constexpr int most_in_a_warp = 1024;
inline constexpr int counting_warps = 4;  // in a block
inline constexpr int spare_arrays = 4;    // of 32·E words, for each warp

// E, for N entries.
inline int entries_per_lane(int n) { return static_cast<int>(std::bit_ceil(static_cast<Uint32>(divide_up(n, 32)))); }

// Calls pick(std::integral_constant<int, E>).
template <int E = 1, class Pick>
auto with_entries_per_lane(int n, Pick pick) {
  if constexpr (32 * E < most_in_a_warp) {
    if (n > 32 * E) return with_entries_per_lane<2 * E>(n, pick);
  }
  return pick(std::integral_constant<int, E>{});
}

template <int E>
class WarpTrial {
 public:
  using Keys = WarpKeys<E>;

  // Each warp of the block has 32·E doubles of dynamic shared memory. `spares` is seldom used, so it is global memory.
  __device__ WarpTrial(int n, Uint32* spares)
      : n_(n),
        values_(static_cast<double*>(dynamic_shared()) + warp_index() * Keys::size),
        spare_(spares + Int64{first_trial()} * spare_arrays * Keys::size) {}

  static __device__ int first_trial() { return static_cast<int>(blockIdx.x) * counting_warps + warp_index(); }
  static __device__ int trial_step() { return static_cast<int>(gridDim.x) * counting_warps; }

  // fill(values) writes the trial's q. Sets `q` to this lane's part of it in ascending order, with zeros past N, and
  // returns where each entry came from.
  template <class Fill>
  __device__ Keys order_q(Fill fill, std::array<double, E>& q) {
    __syncwarp();
    fill(values_);
    __syncwarp();
    std::array<float, E> rounded;
#pragma unroll
    for (int e = 0; e < E; ++e) rounded[e] = static_cast<float>(values_[smaller(place(e), n_ - 1)]);
    Keys order(rounded, n_, 0);
    order.sort();
    q_has_ties_ = false;
    if (order.has_close_codes(n_)) {
      order.settle(values_, n_, spare_, settled());
#pragma unroll
      for (int e = 0; e < E; ++e) order.keys[e] = settled()[place(e)];
      find_equal_q();
    }
#pragma unroll
    for (int e = 0; e < E; ++e) q[e] = present(e) ? values_[Keys::index_of(order.keys[e])] : 0.0;
    return order;
  }

  // fit(e) is the fit at this lane's e-th place. Fitted values within `width` of each other are tied.
  template <class Fit>
  __device__ void count(const std::array<double, E>& q, Fit fit, double sq_norm, double width, TrialOutcome& outcome) {
    std::array<float, E> rounded;
    double sq_error = 0;
#pragma unroll
    for (int e = 0; e < E; ++e) {
      const double value = fit(e);
      rounded[e] = static_cast<float>(value);
      if (present(e)) sq_error = fma(value - q[e], value - q[e], sq_error);
    }
    Keys order(rounded, n_, static_cast<float>(width));
    int flips = order.sort();
    int tied = 0;
    if (order.has_close_codes(n_) || q_has_ties_) {
      __syncwarp();
#pragma unroll
      for (int e = 0; e < E; ++e) values_[place(e)] = fit(e);
      flips += order.settle(values_, n_, spare_, settled());
      correct_for_ties(width, flips, tied);
      tied = warp_sum(tied);
    }
    flips = warp_sum(flips);
    sq_error = warp_sum(sq_error);
    if (lane_index() != 0) return;
    outcome.flips = flips;
    outcome.tied = tied;
    outcome.sq_error = to_share_units(sq_error / sq_norm);
  }

  static __device__ int place(int e) { return lane_index() * E + e; }
  [[nodiscard]] __device__ bool present(int e) const { return place(e) < n_; }

  // A word for each place, which this class leaves alone.
  [[nodiscard]] __device__ Uint32* notes() const { return spare_ + 3 * Keys::size; }

 private:
  [[nodiscard]] __device__ Uint32* settled() const { return spare_ + Keys::size; }
  [[nodiscard]] __device__ Uint32* first_equal_q() const { return spare_ + 2 * Keys::size; }
  [[nodiscard]] __device__ int index_at(int rank) const { return Keys::index_of(settled()[rank]); }

  __device__ void find_equal_q() {
    bool found = false;
#pragma unroll 1
    for (int i = lane_index(); i < n_; i += 32) {
      const auto below = [&](int other) { return values_[index_at(other)] < values_[index_at(i)]; };
      const bool repeats = i > 0 && !below(i - 1);
      first_equal_q()[i] = repeats ? first_false(0, i, below) : i;
      found |= repeats;
    }
    q_has_ties_ = any_lane(found);
  }

  // `flips` has counted every inversion. Those within the width are ties, and pairs with equal q are neither.
  __device__ void correct_for_ties(double width, int& flips, int& tied) const {
#pragma unroll 1
    for (int i = lane_index(); i < n_; i += 32) {
      const int own = index_at(i);
#pragma unroll 1
      for (int other = i - 1; other >= 0 && values_[own] - values_[index_at(other)] <= width; --other) {
        ++tied;
        flips -= index_at(other) > own;
      }
#pragma unroll 1
      for (int other = q_has_ties_ ? static_cast<int>(first_equal_q()[i]) : i; other < i; ++other) {
        const double fall = values_[other] - values_[i];
        flips -= fall > width;
        tied -= fabs(fall) <= width;
      }
    }
  }

  int n_;
  double* values_;
  Uint32* spare_;
  bool q_has_ties_ = false;
};

// Launches a kernel that gives each trial a WarpTrial.
template <class Backend, class Job>
class WarpLauncher {
 public:
  using Kernel = void (*)(Job, Uint32* spares);

  WarpLauncher(Backend& backend, Memory<Backend>& memory, Kernel kernel, int n, int capacity)
      : backend_(backend),
        kernel_(kernel),
        shape_{1, 32 * counting_warps, counting_warps * 32 * entries_per_lane(n) * 8} {
    shape_.blocks = smaller(backend.resident_blocks(kernel, shape_), divide_up(capacity, counting_warps));
    spares_ = memory.template array<Uint32>(Int64{shape_.blocks} * shape_.threads * entries_per_lane(n) * spare_arrays);
  }

  void launch(int trials, const Job& job) {
    LaunchShape shape = shape_;
    shape.blocks = smaller(shape.blocks, divide_up(trials, counting_warps));
    backend_.launch_kernel(kernel_, shape, job, spares_);
  }

 private:
  Backend& backend_;
  Kernel kernel_;
  LaunchShape shape_;
  Uint32* spares_;
};

}  // namespace qflip::cuda

// `--method lstsq` for d ≤ 128: one block draws a trial's basis, inverts its Gram matrix in registers, and refines each
// cell's fit. A well-conditioned fit reads the basis once in float64.
#pragma once

#include "kernels/cuda/tuned/block_matrix.cuh"
#include "kernels/flips/conditioning.hpp"
#include "kernels/flips/draw.hpp"

namespace qflip::cuda {

struct BlockFitJob {
  TrialBatch batch;
  int cells;
  const int* dimensions;
  Basis basis;
  SignEntries signs;
  bool intercept;
  bool discrete;
  float scale;  // of GᵀG, to eigenvalues near 1
  float noise;  // in those eigenvalues
  Rows<double> q;
  Rows<double> fits;
  Rows<Four<float>> bases;  // one for each block: four rows of a column at a time, by rows and then column
  int* given_up;            // the count, and then the problems
};

// D is the widest d, rounded up to 32, 64 or 128.
template <int D, bool Gaussian>
class BlockFit {
 public:
  using Matrix = BlockMatrix<D>;

  // q and the fit follow it.
  struct Shared {
    typename Matrix::Boards boards;
    std::array<std::array<double, D>, 8> partials;
    std::array<double, D> weights;
    std::array<float, D> gradient;
    std::array<float, D> change;
    std::array<float, Matrix::warps> sq_change;
    std::array<float, Matrix::warps> trace;
  };

  static constexpr int shared_bytes(int n) { return static_cast<int>(sizeof(Shared)) + 2 * 8 * round_up(n, 16); }

  explicit __device__ BlockFit(const BlockFitJob& job)
      : job_(job),
        n_(job.batch.n),
        shared_(*static_cast<Shared*>(dynamic_shared())),
        q_(reinterpret_cast<double*>(&shared_ + 1)),
        fit_(q_ + round_up(n_, 16)),
        basis_(job.bases[blockIdx.x]),
        matrix_(shared_.boards) {}

  __device__ __forceinline__ void run(int trial) {
    load_q(trial);
    draw_basis_and_gram(trial);
    for (int cell = 0, swept = 0; cell < job_.cells; ++cell) {
      const int d = job_.dimensions[cell];
      const int problem = trial * job_.cells + cell;
      matrix_.sweep(swept, d);
      swept = d;
      if (refine(d)) {
        for (int i = thread_index(); i < n_; i += 2 * D) job_.fits[problem][i] = fit_[i];
      } else if (thread_index() == 0) {
        job_.given_up[1 + atomicAdd(job_.given_up, 1)] = problem;
      }
    }
  }

 private:
  static __device__ __forceinline__ int c() { return Matrix::c(); }

  __device__ __forceinline__ void load_q(int trial) {
    __syncthreads();
    for (int i = thread_index(); i < round_up(n_, 16); i += 2 * D) {
      const double value = i < n_ ? job_.q[trial][i] : 0.0;
      q_[i] = value;
      reinterpret_cast<float*>(fit_)[i] = static_cast<float>(value);
    }
    __syncthreads();
  }

  [[nodiscard]] __device__ __forceinline__ std::array<float, 4> entries_from(const RandomBlock& bits) const {
    if constexpr (Gaussian) return normal_floats(bits);
    return job_.basis == Basis::uniform ? UniformEntries{}(bits) : job_.signs(bits);
  }

  // Sixteen rows at a time. A product's k may come in any order, so a random block is a lane's part of a tile as it is.
  __device__ __forceinline__ void draw_basis_and_gram(int trial) {
    const RandomStream stream(job_.batch.seed, Purpose::basis, job_.batch.first_trial + trial, n_);
    const int widest = job_.dimensions[job_.cells - 1];
    const int fours = divide_up(n_, 4);
    matrix_.clear();
    first_gradient_ = {};
    for (int step = 0; 4 * step < fours; ++step) {
      const int four = 4 * step + c();
      const Four<float> q = reinterpret_cast<const Four<float>*>(fit_)[four];
      std::array<Halves, 2> own;
#pragma unroll
      for (int side = 0; side < 2; ++side) {
        const int column = Matrix::row(side);
        const auto drawn = entries_from(stream[static_cast<Uint32>(column * fours + four)]);
        const int present = column < widest ? n_ - 4 * four : 0;
        const bool constant = side == 0 && column == 0 && job_.intercept;
        Four<float> entries;
#pragma unroll
        for (int i = 0; i < 4; ++i) {
          entries[i] = i < present ? (constant ? 1.0F : drawn[i]) : 0.0F;
          first_gradient_[side] = fmaf(entries[i], q[i], first_gradient_[side]);
        }
        basis_[four * D + column] = entries;
        own[side] = {pack_halves(entries[0], entries[1]), pack_halves(entries[2], entries[3])};
      }
      matrix_.add_products(own);
    }
    matrix_.scale(job_.scale);
    first_gradient_ = {Matrix::sum_along_row(first_gradient_[0]), Matrix::sum_along_row(first_gradient_[1])};
  }

  static __device__ __forceinline__ float sum_of_warps(const std::array<float, Matrix::warps>& parts) {
    float sum = 0;
#pragma unroll
    for (const float part : parts) sum += part;
    return sum;
  }

  // change = M⁻¹·gradient, added to the weights. Returns ‖G·change‖², as M sees it.
  __device__ __forceinline__ float correct(int d, bool first) {
    __syncthreads();
    const std::array<float, 2> solved = matrix_.solve(shared_.gradient);
    float sq_change = 0;
#pragma unroll
    for (int side = 0; side < 2 && c() == 0; ++side) {
      const int j = Matrix::row(side);
      const float change = j < d ? solved[side] * job_.scale : 0.0F;
      shared_.change[j] = change;
      shared_.weights[j] = first ? double{change} : shared_.weights[j] + change;
      sq_change = fmaf(change, shared_.gradient[j], sq_change);
    }
    sq_change = warp_sum(sq_change);
    if (lane_index() == 0) shared_.sq_change[warp_index()] = sq_change;
    __syncthreads();
    return sum_of_warps(shared_.sq_change);
  }

  // One reading of G. It sets fit = G·weights and gradient = Gᵀ(q − fit), or, if Last, adds G·change to the fit.
  // D/4 lanes share four rows. Passes alternate in direction, to start on what the cache holds.
  template <class Real, bool Last>
  __device__ __forceinline__ void pass(int d) {
    constexpr int lanes = D / 4;
    const int group = thread_index() / lanes;
    const int member = thread_index() % lanes;
    const int fours = divide_up(n_, 4);
    const int rounds = divide_up(fours, 8);
    std::array<Real, 4> weights;
    std::array<Real, 4> gradient{};
#pragma unroll
    for (int j = 0; j < 4; ++j)
      weights[j] = Last ? shared_.change[member + j * lanes] : static_cast<Real>(shared_.weights[member + j * lanes]);
    backward_ = !backward_;
    const auto four_of = [&](int round) { return 8 * (backward_ ? rounds - 1 - round : round) + group; };
    std::array<Four<float>, 4> next;
    const auto load = [&](int round) {
#pragma unroll
      for (int j = 0; j < 4; ++j) {
        const bool present = round < rounds && four_of(round) < fours && member + j * lanes < d;
        next[j] = present ? basis_[four_of(round) * D + member + j * lanes] : Four<float>{};
      }
    };
    load(0);
    for (int round = 0; round < rounds; ++round) {
      std::array<std::array<Real, 4>, 4> entries;
      std::array<Real, 4> sums{};
#pragma unroll
      for (int k = 0; k < 16; ++k) {
        entries[k / 4][k % 4] = next[k / 4][k % 4];
        sums[k % 4] = multiply_add(entries[k / 4][k % 4], weights[k / 4], sums[k % 4]);
      }
      load(round + 1);
      const Real sum = sum_four<lanes>(sums);
      const int row = 4 * four_of(round) + c();
      if (member < 4 && row < n_ && (Last || sizeof(Real) == 8)) fit_[row] = Last ? fit_[row] + sum : sum;
      if (Last) continue;
      const Real residual = row < n_ ? static_cast<Real>(q_[row]) - sum : 0;
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        const Real shared_residual = __shfl_sync(whole_warp, residual, 4 * Matrix::g() + i);
#pragma unroll
        for (int j = 0; j < 4; ++j) gradient[j] = multiply_add(entries[j][i], shared_residual, gradient[j]);
      }
    }
#pragma unroll
    for (int j = 0; j < 4 && !Last; ++j) shared_.partials[group][member + j * lanes] = gradient[j];
    __syncthreads();
    if (Last || thread_index() >= D) return;
    double total = 0;
#pragma unroll
    for (const auto& partial : shared_.partials) total += partial[thread_index()];
    shared_.gradient[thread_index()] = static_cast<float>(total);
  }

  // Each correction shrinks the error by about the ratio of the last two, which predicts what is left after the next.
  // Returns false if the fit cannot be trusted.
  __device__ __forceinline__ bool refine(int d) {
#pragma unroll
    for (int side = 0; side < 2 && c() == 0; ++side)
      shared_.gradient[Matrix::row(side)] = Matrix::row(side) < d ? first_gradient_[side] : 0.0F;
    const float own_trace = matrix_.inverse_trace(d);
    if (lane_index() == 0) shared_.trace[warp_index()] = own_trace;
    const float sq_fit = correct(d, true);

    // The trace of M⁻¹ bounds its largest eigenvalue. Near 1/noise, M hides a direction in which G is singular, or in
    // which the fit would converge too slowly to show.
    const float least_shrink = job_.noise * sum_of_warps(shared_.trace);
    if (!(least_shrink < (job_.discrete ? 0.01F : 0.2F) && sq_fit > 0)) return false;
    float sq_shrink = larger(square(least_shrink), least_sq_shrink);
    float previous = sq_fit;
    if (!job_.discrete) {  // whose Gram matrix is exact
      pass<float, false>(d);
      previous = larger(correct(d, false), float_sq_floor * sq_fit);
      sq_shrink = larger(sq_shrink, previous / sq_fit);
    }
    const float allowed = square(job_.discrete ? 1e-12F : 2e-9F) * sq_fit;
    for (int passes = 0; passes < 12; ++passes) {
      pass<double, false>(d);
      const float sq_change = correct(d, false);
      sq_shrink = larger(sq_shrink, sq_change / previous);
      previous = sq_change;
      if (!(sq_change >= 0 && sq_shrink < 0.25F)) break;
      if (sq_change * sq_shrink > allowed) continue;
      pass<float, true>(d);
      return true;
    }
    return false;
  }

  const BlockFitJob& job_;
  int n_;
  Shared& shared_;
  double* q_;
  double* fit_;  // holds q in float32 while the basis is drawn
  Four<float>* basis_;
  Matrix matrix_;
  std::array<float, 2> first_gradient_;
  bool backward_ = false;
};

template <int D, bool Gaussian>
__global__ void __launch_bounds__(2 * D, 256 / D) fit_trials(const __grid_constant__ BlockFitJob job) {
  BlockFit<D, Gaussian> fit(job);
  for (auto trial = static_cast<int>(blockIdx.x); trial < job.batch.trials; trial += static_cast<int>(gridDim.x))
    fit.run(trial);
}

}  // namespace qflip::cuda

// Launches the block kernel, and has the stable solver refit what it gave up on.
#pragma once

#include "kernels/cuda/tuned/block_fit.cuh"
#include "kernels/flips/stable_fit.hpp"
#include "kernels/flips/trials.hpp"

namespace qflip::cuda {

// Shared memory then stays within the 64 KiB of compute capability 7.5.
inline bool fits_a_block(const FlipJob& job) { return job.solves() && job.n <= 2048 && job.dimensions.back() <= 128; }

inline int block_width(const FlipJob& job) {
  return larger(32, static_cast<int>(std::bit_ceil(static_cast<Uint32>(job.dimensions.back()))));
}

struct Refits {
  const int* problems;
  int* trials;
  BasisBatch bases;
  Rows<double> workspaces;
};

template <class Backend>
void refit_stably(Backend& backend, const FlipModel& model, BlockFitJob job, Refits refits,
                  Rows<TrialOutcome> outcomes) {
  const int count = refits.bases.problems;
  backend.launch({1, count}, [=] QFLIP_KERNEL(auto& team, int, int) {
    team.for_each(count, [&](int k) { refits.trials[k] = refits.problems[k] / job.cells; });
  });
  draw_basis(backend, {job.batch.seed, job.batch.n, job.batch.first_trial, count, refits.trials}, model, refits.bases);
  backend.launch({count, refits.bases.columns + 1}, [=] QFLIP_KERNEL(auto& team, int k, int) {
    const int problem = refits.problems[k];
    const int trial = problem / job.cells;
    const int cell = problem % job.cells;
    GramSchmidt(refits.workspaces[k], job.batch.n, job.dimensions[cell])
        .project(team, refits.bases, k, job.q[trial], job.fits[problem], outcomes[cell][trial]);
  });
}

template <class Backend>
class BlockFitter final : public Fitter {
 public:
  explicit BlockFitter(const FlipSetup<Backend>& setup)
      : backend_(setup.backend), job_(setup.job), dimensions_(setup.memory.copy_of(backend_, job_.dimensions)) {
    Memory<Backend>& memory = setup.memory;
    const int width = block_width(job_);
    width == 32 ? choose_kernel<32>() : (width == 64 ? choose_kernel<64>() : choose_kernel<128>());
    shape_.blocks = smaller(backend_.resident_blocks(kernel_, shape_), setup.capacity);
    scratch_ = memory.template rows<Four<float>>(shape_.blocks, Int64{round_up(job_.n, 16)} / 4 * width);
    const Int64 problems = Int64{setup.capacity} * group_size();
    given_up_ = memory.template array<int>(1 + problems);

    const int d = job_.dimensions.back();
    const Int64 workspace = GramSchmidt::storage(job_.n, d);
    const int slots = static_cast<int>(std::min<Int64>({problems, 4096, (Int64{1} << 24) / workspace}));
    refits_ = Refits{
        .problems = nullptr,
        .trials = memory.template array<int>(slots),
        .bases = BasisBatch{memory.template rows<float>(slots, BasisBatch::storage(job_.n, d)), job_.n, d, slots},
        .workspaces = memory.template rows<double>(slots, workspace)};
  }

  // A block goes through all the cells, since each one's inverse continues the last.
  [[nodiscard]] int group_size() const override { return static_cast<int>(job_.dimensions.size()); }

  void prepare(TrialBatch /*batch*/, Rows<double> /*q*/) override {}

  void project(TrialBatch batch, CellGroup group, Rows<double> q, Rows<double> fits,
               Rows<TrialOutcome> outcomes) override {
    const FlipModel& model = job_.model;
    const Conditioning conditioning(job_);
    const BlockFitJob job{.batch = batch,
                          .cells = group.count,
                          .dimensions = dimensions_,
                          .basis = model.basis,
                          .signs = SignEntries(model.basis == Basis::sparse ? model.density : 1),
                          .intercept = model.intercept,
                          .discrete = model.discrete(),
                          .scale = static_cast<float>(1 / conditioning.unit()),
                          .noise = static_cast<float>(conditioning.noise()),
                          .q = q,
                          .fits = fits,
                          .bases = scratch_,
                          .given_up = given_up_};
    backend_.zero(given_up_, 1);
    backend_.launch_kernel(kernel_, {smaller(shape_.blocks, batch.trials), shape_.threads, shape_.shared_bytes}, job);
    const int count = to_host(backend_, given_up_, 1).front();
    for (int done = 0; done < count; done += refits_.bases.problems) {
      Refits part = refits_;
      part.problems = given_up_ + 1 + done;
      part.bases.problems = smaller(part.bases.problems, count - done);
      refit_stably(backend_, model, job, part, outcomes);
    }
  }

 private:
  template <int D>
  void choose_kernel() {
    kernel_ = job_.model.basis == Basis::gaussian ? fit_trials<D, true> : fit_trials<D, false>;
    shape_ = {1, 2 * D, BlockFit<D, true>::shared_bytes(job_.n)};
  }

  Backend& backend_;
  const FlipJob& job_;
  const int* dimensions_;
  void (*kernel_)(BlockFitJob) = nullptr;
  LaunchShape shape_{};
  Rows<Four<float>> scratch_;
  int* given_up_;
  Refits refits_{};
};

}  // namespace qflip::cuda

// Counts the fits of any solver for N ≤ 1,024, a warp to a trial.
#pragma once

#include "kernels/cuda/tuned/block_histogram.cuh"
#include "kernels/cuda/tuned/warp_trial.cuh"
#include "kernels/flips/trials.hpp"

namespace qflip::cuda {

// A group's q and fits, in their original order.
struct GroupValues {
  TrialBatch batch;
  CellGroup group;
  Rows<double> q;
  Rows<double> fits;
  double* tie_widths;
  GroupResults results;
};

// `--actions` and `--by-ratio`.
template <class Backend>
void measure_options(Backend& backend, const FlipModel& model, const GroupValues& all) {
  for (int cell = 0; cell < all.group.count; ++cell) {
    const int n = all.batch.n;
    const int bins = model.ratio_bins;
    const Comparison values{
        n, all.batch.trials, all.q, all.group.of_cell(all.fits, cell), all.tie_widths, all.results.outcomes[cell]};
    const Rows<BinOutcome> histogram = all.group.of_cell(all.results.histograms, cell);
    if (model.actions > 0) measure_best_kept(backend, values, model.actions, model.maximises, {});
    if (bins > most_block_bins) {
      bin_all_pairs(backend, values, bins, histogram);
    } else if (bins > 0) {
      const int threads = round_up(divide_up(n, divide_up(n, 256)), 32);
      backend.launch_kernel(bin_pairs, {values.trials, threads, 8 * (n + bins)}, values, bins, histogram);
    }
  }
}

struct CountJob : GroupValues {
  bool discrete;
};

template <int E>
__global__ void __launch_bounds__(32 * counting_warps, E > 16 ? 2 : 4) count_trials(CountJob job, Uint32* spares) {
  const int n = job.batch.n;
  WarpTrial<E> warp(n, spares);
  for (int trial = warp.first_trial(); trial < job.batch.trials; trial += warp.trial_step()) {
    std::array<double, E> q;
    const auto load_q = [&](double* values) {
      for (int i = lane_index(); i < n; i += 32) values[i] = job.q[trial][i];
    };
    const WarpKeys<E> order = warp.order_q(load_q, q);
    double sq_norm = 0;
#pragma unroll
    for (int e = 0; e < E; ++e) sq_norm = fma(q[e], q[e], sq_norm);
    sq_norm = warp_sum(sq_norm);
    const double width = job.discrete ? tie_width_for(sq_norm) : 0.0;
    if (lane_index() == 0) job.tie_widths[trial] = width;
    for (int cell = 0; cell < job.group.count; ++cell) {
      const double* fit = job.fits[trial * job.group.count + cell];
      warp.count(
          q, [&](int e) { return fit[smaller(order.index_of(order.keys[e]), n - 1)]; }, sq_norm, width,
          job.results.outcomes[cell][trial]);
    }
  }
}

template <class Backend>
class WarpCounter final : public Counter {
 public:
  explicit WarpCounter(const FlipSetup<Backend>& setup)
      : backend_(setup.backend),
        model_(setup.job.model),
        launcher_(backend_, setup.memory, with_entries_per_lane(setup.job.n, [](auto e) { return &count_trials<e>; }),
                  setup.job.n, setup.capacity),
        tie_widths_(setup.memory.template array<double>(setup.capacity)) {}

  void count(TrialBatch batch, CellGroup group, Rows<double> q, Rows<double> fits, GroupResults results) override {
    const GroupValues values{batch, group, q, fits, tie_widths_, results};
    launcher_.launch(batch.trials, {values, model_.discrete()});
    measure_options(backend_, model_, values);
  }

 private:
  Backend& backend_;
  FlipModel model_;
  WarpLauncher<Backend, CountJob> launcher_;
  double* tie_widths_;
};

}  // namespace qflip::cuda

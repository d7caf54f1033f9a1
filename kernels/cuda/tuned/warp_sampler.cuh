// `--method sample` for N ≤ 1,024 in one kernel, a warp to a trial, with q, z and the fit in registers.
#pragma once

#include "kernels/cuda/tuned/warp_counter.cuh"
#include "kernels/flips/sampler.hpp"

namespace qflip::cuda {

// Apart from the trials, so that all lanes share this float64 work.
static __global__ void draw_betas(TrialBatch batch, int cells, const int* dimensions, std::array<double, 2>* betas) {
  const int problem = static_cast<int>(blockIdx.x * blockDim.x) + thread_index();
  if (problem < batch.trials * cells) betas[problem] = draw_beta(batch, problem / cells, dimensions[problem % cells]);
}

// Where q is null the kernel draws a uniform one. Where the fits are null it does not write them.
struct SampleJob : GroupValues {
  const std::array<double, 2>* betas;
};

// The normals are dealt out in ascending order of q, but in its original order if !sorts_q(n).
template <int E>
__device__ __forceinline__ std::array<float, E> draw_direction(const RandomStream& stream, const WarpKeys<E>& order,
                                                               int n) {
  std::array<float, E> z;
  if constexpr (32 * E <= 2 * most_compared_directly) {
#pragma unroll
    for (int e = 0; e < E; ++e) {
      const int index = n > most_compared_directly ? WarpTrial<E>::place(e) : order.index_of(order.keys[e]);
      const RandomBlock bits = stream[index / 4];
      const auto pair = index % 4 < 2 ? normal_floats(bits[0], bits[1]) : normal_floats(bits[2], bits[3]);
      z[e] = index % 2 == 0 ? pair[0] : pair[1];
    }
  } else {
#pragma unroll
    for (int first = 0; first < E; first += 4) {
      const auto normals = normal_floats(stream[WarpTrial<E>::place(first) / 4]);
#pragma unroll
      for (int k = 0; k < 4; ++k) z[first + k] = normals[k];
    }
  }
  return z;
}

template <int E>
__global__ void __launch_bounds__(32 * counting_warps, E > 16 ? 2 : 4) sample_trials(SampleJob job, Uint32* spares) {
  const int n = job.batch.n;
  WarpTrial<E> warp(n, spares);
  for (int trial = warp.first_trial(); trial < job.batch.trials; trial += warp.trial_step()) {
    const auto stream = [&](Purpose purpose) {
      return RandomStream(job.batch.seed, purpose, job.batch.first_trial + trial, n);
    };
    const auto fill_q = [&](double* values) {
      for (int i = 2 * lane_index(); i < n; i += 64) {
        const auto pair = job.q.data == nullptr ? UniformValues{}(stream(Purpose::q_values)[i / 2])
                                                : std::array{job.q[trial][i], job.q[trial][smaller(i + 1, n - 1)]};
        values[i] = pair[0];
        values[i + 1] = pair[1];
      }
    };
    std::array<double, E> q;
    const WarpKeys<E> order = warp.order_q(fill_q, q);
    if (job.fits.data != nullptr) {
#pragma unroll
      for (int e = 0; e < E; ++e) warp.notes()[warp.place(e)] = order.index_of(order.keys[e]);
    }
    std::array<float, E> z = draw_direction(stream(Purpose::sample_direction), order, n);
    double sq_norm = 0;
    double q_dot_z = 0;
    double z_dot_z = 0;
#pragma unroll
    for (int e = 0; e < E; ++e) {
      z[e] = warp.present(e) ? z[e] : 0.0F;
      sq_norm = fma(q[e], q[e], sq_norm);
      q_dot_z = fma(q[e], double{z[e]}, q_dot_z);
      z_dot_z = fma(double{z[e]}, double{z[e]}, z_dot_z);
    }
    sq_norm = warp_sum(sq_norm);
    q_dot_z = warp_sum(q_dot_z);
    z_dot_z = warp_sum(z_dot_z);
    for (int cell = 0; cell < job.group.count; ++cell) {
      const int problem = trial * job.group.count + cell;
      const std::array<double, 2> weights = sample_weights(job.betas[problem], sq_norm, q_dot_z, z_dot_z);
      const auto fit = [&](int e) { return fma(weights[0], q[e], weights[1] * z[e]); };
      if (job.fits.data != nullptr) {
#pragma unroll
        for (int e = 0; e < E; ++e) {
          if (warp.present(e)) job.fits[problem][warp.notes()[warp.place(e)]] = fit(e);
        }
      }
      warp.count(q, fit, sq_norm, 0, job.results.outcomes[cell][trial]);
    }
  }
}

template <class Backend>
class WarpSampler final : public Trials {
 public:
  static int group_size_for(const FlipJob& job) { return smaller(static_cast<int>(job.dimensions.size()), 32); }

  explicit WarpSampler(const FlipSetup<Backend>& setup)
      : backend_(setup.backend),
        job_(setup.job),
        stride_(setup.stride()),
        launcher_(backend_, setup.memory, with_entries_per_lane(job_.n, [](auto e) { return &sample_trials<e>; }),
                  job_.n, setup.capacity),
        given_q_(setup.given_q()),
        dimensions_(setup.memory.copy_of(backend_, job_.dimensions)),
        betas_(setup.memory.template array<std::array<double, 2>>(Int64{setup.capacity} * group_size())) {
    const bool has_options = job_.model.actions > 0 || job_.model.ratio_bins > 0;
    if (has_options || job_.model.q_source != QSource::uniform) q_ = setup.template vectors<double>();
    if (!has_options) return;
    fits_ = setup.template vectors<double>(group_size());
    tie_widths_ = setup.memory.copy_of(backend_, std::vector<double>(setup.capacity));
  }

  [[nodiscard]] int group_size() const override { return group_size_for(job_); }

  void prepare(TrialBatch batch) override {
    if (q_.data != nullptr) draw_q(backend_, batch, job_.model.q_source, given_q_, q_);
  }

  void measure(TrialBatch batch, CellGroup group, GroupResults results, std::span<TrialRecord> records) override {
    const int problems = batch.trials * group.count;
    Memory<Backend> for_records;
    const Rows<double> fits = records.empty() ? fits_ : for_records.template rows<double>(problems, stride_);
    const GroupValues values{batch, group, q_, fits, tie_widths_, results};
    backend_.launch_kernel(draw_betas, {divide_up(problems, 128), 128}, batch, group.count, dimensions_ + group.first,
                           betas_);
    launcher_.launch(batch.trials, {values, betas_});
    measure_options(backend_, job_.model, values);
    if (records.empty()) return;
    const Rows<double> q = for_records.template rows<double>(batch.trials, stride_);
    draw_q(backend_, batch, job_.model.q_source, given_q_, q);
    record_fits(backend_, batch, group, q, fits, records);
  }

 private:
  Backend& backend_;
  const FlipJob& job_;
  Int64 stride_;
  WarpLauncher<Backend, SampleJob> launcher_;
  const double* given_q_;
  const int* dimensions_;
  std::array<double, 2>* betas_;
  Rows<double> q_;
  Rows<double> fits_;
  double* tie_widths_ = nullptr;
};

}  // namespace qflip::cuda

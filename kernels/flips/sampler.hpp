// `--method sample`. The projection of q on a uniformly random d-dimensional subspace is distributed as
//   B·q + √(B(1−B))·‖q‖·u,   B ~ Beta(d/2, (N−d)/2),   u a uniform unit vector orthogonal to q.
// Here u is a normal vector z, less its part along q. z is drawn again for each d, which saves holding it.
#pragma once

#include "kernels/flips/draw.hpp"
#include "kernels/flips/sorting_counter.hpp"

namespace qflip {

struct SampleGeometry {
  double* q_dot_z;
  double* z_dot_z;
  std::array<double, 2>* weights;
};

// B and 1 − B, each to full precision.
QFLIP_HOST_DEVICE std::array<double, 2> draw_beta(TrialBatch batch, int trial, int d) {
  const RandomStream stream(batch.seed, Purpose::sample_length, batch.first_trial + trial, batch.n);
  const Uint64 position = static_cast<Uint64>(d) << 32;
  const double inside = half_chi_square(d, stream, position);
  const double outside = d == batch.n ? 0.0 : half_chi_square(batch.n - d, stream, position + (1U << 31));
  return {inside / (inside + outside), outside / (inside + outside)};
}

// q̂ = weights[0]·q + weights[1]·z
QFLIP_HOST_DEVICE std::array<double, 2> sample_weights(std::array<double, 2> beta, double sq_norm, double q_dot_z,
                                                       double z_dot_z) {
  const double along_q = q_dot_z / sq_norm;
  const double sq_across = z_dot_z - along_q * q_dot_z;
  // At N = 2, z can round onto the line of q, and leave no direction across it.
  const double z_weight = sq_across > 0 ? std::sqrt(beta[0] * beta[1] * sq_norm / sq_across) : 0.0;
  return {beta[0] - z_weight * along_q, z_weight};
}

template <class Backend>
void draw_sample_weights(Backend& backend, TrialBatch batch, int d, const double* sq_norm, SampleGeometry geometry) {
  backend.launch(grid_of_spans(1, batch.trials), [=] QFLIP_KERNEL(auto& team, int, int part) {
    const Span span(part, batch.trials);
    team.for_each(span.length, [&](int i) {
      const int trial = span.first + i;
      geometry.weights[trial] =
          sample_weights(draw_beta(batch, trial, d), sq_norm[trial], geometry.q_dot_z[trial], geometry.z_dot_z[trial]);
    });
  });
}

template <class Backend>
void combine_sample(Backend& backend, TrialBatch batch, SampleGeometry geometry, Rows<double> q, Rows<double> fit) {
  backend.launch(grid_of_spans(batch.trials, batch.n), [=] QFLIP_KERNEL(auto& team, int trial, int part) {
    const Span span(part, batch.n);
    const std::array<double, 2> weights = geometry.weights[trial];
    const double* target = q[trial] + span.first;
    double* z = fit[trial] + span.first;
    team.for_each(span.length, [&](int i) { z[i] = weights[0] * target[i] + weights[1] * z[i]; });
  });
}

template <class Backend, class Sorter = typename Backend::Sorter>
class SampledTrials final : public Trials {
 public:
  explicit SampledTrials(const FlipSetup<Backend>& setup, CountShortcut shortcut = nullptr)
      : backend_(setup.backend),
        job_(setup.job),
        given_q_(setup.given_q()),
        entries_(setup, /*has_vectors=*/true, shortcut),
        geometry_{setup.memory.template array<double>(setup.capacity),
                  setup.memory.template array<double>(setup.capacity),
                  setup.memory.template array<std::array<double, 2>>(setup.capacity)} {}

  void prepare(TrialBatch batch) override {
    draw_q(backend_, batch, job_.model.q_source, given_q_, sorts_q(batch.n) ? entries_.fit : entries_.q);
    entries_.arrange(batch);
  }

  void measure(TrialBatch batch, CellGroup group, GroupResults results, std::span<TrialRecord> records) override {
    const Rows<double> q = entries_.q;
    const Rows<double> fit = entries_.fit;
    fill_randomly(backend_, batch, Purpose::sample_direction, batch.n, fit, GaussianEntries{});
    if (group.first == 0) {
      inner_products(backend_, batch, q, fit, entries_.norms.partials, geometry_.q_dot_z);
      inner_products(backend_, batch, fit, fit, entries_.norms.partials, geometry_.z_dot_z);
    }
    draw_sample_weights(backend_, batch, job_.dimensions[group.first], entries_.norms.squared, geometry_);
    combine_sample(backend_, batch, geometry_, q, fit);
    for (int trial = 0; trial < std::ssize(records); ++trial) {
      records[trial].q = download_in_original_order(q, trial);
      records[trial].fits.push_back(download_in_original_order(fit, trial));
    }
    entries_.measure(batch, results.outcomes.data, results.histograms);
  }

 private:
  // Without --actions no positions are kept, and a trial stays in ascending order of q.
  std::vector<double> download_in_original_order(Rows<double> vector, int trial) {
    std::vector<double> stored = to_host(backend_, vector[trial], job_.n);
    if (entries_.position.data == nullptr) return stored;
    std::vector<double> original;
    for (const Uint32 place : to_host(backend_, entries_.position[trial], job_.n)) original.push_back(stored[place]);
    return original;
  }

  Backend& backend_;
  const FlipJob& job_;
  const double* given_q_;
  OrderedEntries<Backend, Sorter> entries_;
  SampleGeometry geometry_;
};

}  // namespace qflip

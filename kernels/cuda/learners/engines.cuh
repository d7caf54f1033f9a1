// The GPU's tuned engines for learners. Each is the general pipeline, with its own kernel for the training steps. Fewer
// lanes to a learner take fewer instructions a step, but need more learners to fill a card.
#pragma once

#include "kernels/cuda/learners/kernels.hpp"
#include "kernels/cuda/tuned/warp.cuh"
#include "kernels/learn/engines.hpp"

namespace qflip::cuda {

// The kernels' copy of the dense features is at most this many values.
inline constexpr Int64 most_padded_features = Int64{1} << 27;

template <class Backend, class Real>
void pad_features(Backend& backend, FeatureView features, int count, Rows<Real> padded) {
  const auto width = static_cast<int>(padded.stride);
  backend.launch({count, width}, [=] QFLIP_KERNEL(auto& team, int row, int) {
    const double* source = DenseModel{features}.row_of(row);
    team.for_each(width, [&](int j) { padded[row][j] = j < features.stride ? static_cast<Real>(source[j]) : 0; });
  });
}

// A pipeline's FastSteps.
template <class Backend>
class LaneSteps {
 public:
  LaneSteps(Backend& backend, const LearnJob& job, LaneKernel kernel, int lanes)
      : backend_(backend), kernel_(kernel), lanes_(lanes) {
    if (bytes(job, kernel) > 0)
      dense_rows_ = std::make_shared<typename Backend::Block>(Backend::allocate(bytes(job, kernel)));
  }

  static Int64 bytes(const LearnJob& job, LaneKernel kernel) {
    return Int64{job.features.rows} * kernel.dense_width * (may_use_floats(job) ? 4 : 8);
  }

  bool operator()(const LearnJob& job, const LearnView& view, Stretch stretch) {
    void* rows = dense_rows_ ? dense_rows_->get() : nullptr;
    if (rows != nullptr && !std::exchange(padded_, true)) {
      const int count = job.features.rows;
      if (may_use_floats(job)) {
        pad_features(backend_, view.features, count, Rows<float>{static_cast<float*>(rows), kernel_.dense_width});
      } else {
        pad_features(backend_, view.features, count, Rows<double>{static_cast<double*>(rows), kernel_.dense_width});
      }
    }
    // The budget counts one thread to a learner. Where float64 is slow, every lane's share of it counts.
    if (backend_.has_slow_float64() && !may_use_floats(job)) stretch.budget = divide_up(stretch.budget, lanes_);
    const int blocks = divide_up(stretch.wave.learners() * lanes_, kernel_.threads);
    backend_.launch_kernel(kernel_.function, {blocks, kernel_.threads, kernel_.shared_bytes},
                           {view, stretch, job.features.kind == FeatureKind::tabular, keeps_traces(job), rows});
    return true;
  }

 private:
  Backend& backend_;
  LaneKernel kernel_;
  int lanes_;
  std::shared_ptr<typename Backend::Block> dense_rows_;
  bool padded_ = false;
};

using KernelFamily = std::optional<LaneKernel> (*)(const LearnJob&, int lanes);

template <class Backend>
LearnEngineType lane_engine(
    Backend& backend, const std::string& name, KernelFamily family, int lanes,
    std::function<bool(const LearnJob&)> favoured = [](const LearnJob&) { return true; }) {
  const auto suits = [=](const LearnJob& job) {
    const bool for_networks = family == network_kernel;
    if (job.rules.average || (job.rules.hidden > 0) != for_networks || (job.rules.replay > 0 && !for_networks))
      return false;
    const std::optional<LaneKernel> kernel = family(job, lanes);
    return kernel && Int64{job.features.rows} * kernel->dense_width <= most_padded_features;
  };
  const auto instance = [=](const LearnJob& job) {
    const std::optional<LaneKernel> kernel = family(job, lanes);
    return std::to_string(kernel ? reinterpret_cast<std::uintptr_t>(kernel->function) : 0);
  };
  const auto plan = [=, &backend](const LearnJob& job, Int64 most) {
    WavePlan size = plan_wave(backend, job, most, LaneSteps<Backend>::bytes(job, family(job, lanes).value()));
    size.gains_from_mixed =
        job.rules.precision == Precision::float64 && suits_floats(job) && backend.has_slow_float64();
    return size;
  };
  const auto open = [=, &backend](const LearnJob& job, WavePlan size) {
    backend.make_current();
    const LaneSteps<Backend> steps(backend, job, family(job, lanes).value(), lanes);
    return std::make_unique<LearnPipeline<Backend>>(backend, job, size, /*dry_run=*/false, steps);
  };
  return {name, suits, std::move(favoured), instance, plan, open};
}

template <class Backend>
std::vector<LearnEngineType> fast_learn_engines(Backend& backend) {
  const auto learners = [](const LearnJob& job) { return job.agents * std::ssize(job.settings); };
  const auto packs_tables = [=](const LearnJob& job) {
    return !learns_control(job.algorithm) || learners(job) >= 8192;
  };
  const auto packs_dense = [=](const LearnJob& job) { return job.features.columns <= 32 || learners(job) >= 4096; };
  return {lane_engine(backend, "table-4", table_kernel, 4, packs_tables),
          lane_engine(backend, "table-32", table_kernel, 32),
          lane_engine(backend, "dense-8", dense_kernel, 8, packs_dense),
          lane_engine(backend, "dense-32", dense_kernel, 32),
          lane_engine(backend, "sparse-8", sparse_kernel, 8),
          lane_engine(backend, "sparse-32", sparse_kernel, 32),
          lane_engine(backend, "network-32", network_kernel, 32)};
}

}  // namespace qflip::cuda

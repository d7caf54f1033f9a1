// Makes a Device of any back end.
#pragma once

#include <algorithm>
#include <utility>

#include "kernels/backend_primitives.hpp"
#include "kernels/fits/pipeline.hpp"
#include "kernels/flips/pipeline.hpp"
#include "kernels/landscape/pipeline.hpp"
#include "kernels/learn/pipeline.hpp"

namespace qflip {

template <class Backend>
class BackendDevice final : public Device {
 public:
  template <class... Arguments>
  explicit BackendDevice(Arguments... arguments) : backend_(arguments...), primitives_(backend_) {}

  [[nodiscard]] DeviceInfo info() const override { return backend_.info(); }
  [[nodiscard]] Int64 free_memory() const override { return backend_.free_memory(); }

  Primitives& primitives() override {
    backend_.make_current();
    return primitives_;
  }

  BatchPlan plan_flips(const FlipJob& job, Int64 trials) override {
    const bool solves = job.model.method == Method::lstsq;
    Int64 most = smaller<Int64>(trials, solves ? Backend::most_solves : Backend::most_samples);
    // Libraries index a batch with 32-bit integers.
    most =
        smaller(most, INT32_MAX / (BasisBatch::storage(job.n, solves ? job.dimensions.back() : 1) + 4 * random_tile));
    // A histogram takes far longer than its memory suggests, and one launch must stay short.
    if (job.model.ratio_bins > 0)
      most = smaller(most, Int64{4'000'000'000} / job.n / smaller(job.n, 40 * job.model.ratio_bins));
    BatchPlan plan = plan_batch<FlipPipeline>(job, most);
    // Small trials go eight to a vector at most, and a part-filled one takes as long as a full one.
    if (Backend::runs_on_host && plan.capacity > 8 && plan.capacity < trials) plan.capacity -= plan.capacity % 8;
    return plan;
  }

  std::unique_ptr<FlipEngine> flip_engine(const FlipJob& job, int capacity) override {
    return open<FlipPipeline>(job, capacity);
  }

  // The host goes through each batch of fits, so there is no gain in a long one.
  BatchPlan plan_fits(const FitJob& job, Int64 trials) override {
    const Int64 most = smaller<Int64>(smaller(Backend::most_solves, 2048),
                                      INT32_MAX / (Int64{job.stride() + job.columns + 8} * (job.columns + 8)));
    return plan_batch<FitPipeline>(
        job, smaller(smaller(trials, most), launch_work / square<Int64>(job.columns) / (job.columns + job.stride())));
  }

  std::unique_ptr<FitEngine> fit_engine(const FitJob& job, int capacity) override {
    return open<FitPipeline>(job, capacity);
  }

  BatchPlan plan_landscape(const LandscapeJob& job, Int64 starts) override {
    return plan_batch<LandscapePipeline>(
        job, smaller(smaller<Int64>(starts, Backend::most_solves), launch_work / 100 / job.evaluation_work()));
  }

  std::unique_ptr<LandscapeEngine> landscape_engine(const LandscapeJob& job, int capacity) override {
    return open<LandscapePipeline>(job, capacity);
  }

  WavePlan plan_learning(const LearnJob& job, Int64 most) override {
    backend_.make_current();
    most = smaller<Int64>(most, Backend::most_samples);
    if (job.algorithm == Algorithm::lstd && !Backend::runs_on_host) {
      const Int64 solves = launch_work / square<Int64>(job.features.columns) / job.features.columns;
      most = smaller(most, std::clamp<Int64>(solves, 1, Backend::most_solves));
    }
    WavePlan plan{.settings = Backend::runs_on_host ? 1 : static_cast<int>(smaller(std::ssize(job.settings), most))};
    plan.agents = static_cast<int>(larger<Int64>(1, smaller(job.agents, most / plan.settings)));
    // On the CPU only a few learners of a wave run at a time, so it need not fit in cache.
    const Int64 budget = Backend::runs_on_host ? Int64{16} << 20 : backend_.batch_budget();
    const auto bytes = [&](WavePlan size) {
      return LearnPipeline<Backend>(backend_, job, size, /*dry_run=*/true).bytes();
    };

    for (plan.bytes = bytes(plan); plan.bytes > budget && plan.agents * plan.settings > 1; plan.bytes = bytes(plan)) {
      int& shrinking = plan.agents > 1 ? plan.agents : plan.settings;
      shrinking -= divide_up(shrinking, 4);
    }
    return plan;
  }

  std::unique_ptr<LearnEngine> learn_engine(const LearnJob& job, WavePlan plan) override {
    return open<LearnPipeline>(job, plan);
  }

 private:
  // The float64 multiply-adds that a modest GPU does in a tenth of a second. A display's watchdog allows two seconds.
  static constexpr Int64 launch_work = 20'000'000'000;

  template <template <class> class Pipeline, class Job>
  BatchPlan plan_batch(const Job& job, Int64 most) {
    backend_.make_current();
    for (int capacity = static_cast<int>(larger<Int64>(1, most));; capacity -= divide_up(capacity, 4)) {
      const Int64 bytes = Pipeline<Backend>(backend_, job, capacity, /*dry_run=*/true).bytes();
      if (bytes <= backend_.batch_budget() || capacity == 1) return {capacity, bytes};
    }
  }

  template <template <class> class Pipeline, class Job, class Size>
  std::unique_ptr<Pipeline<Backend>> open(const Job& job, Size size) {
    backend_.make_current();
    return std::make_unique<Pipeline<Backend>>(backend_, job, size);
  }

  Backend backend_;
  BackendPrimitives<Backend> primitives_;
};

}  // namespace qflip

// What every flip engine shares: it goes through batches of trials and groups of cells, and tallies their outcomes.
#pragma once

#include <algorithm>

#include "kernels/device.hpp"
#include "kernels/flips/tally_outcomes.hpp"
#include "kernels/parallel/basis_batch.hpp"

namespace qflip {

template <class Backend>
using MakeTrials = std::function<std::unique_ptr<Trials>(const FlipSetup<Backend>&)>;

template <class Backend>
class FlipPipeline final : public FlipEngine {
 public:
  FlipPipeline(Backend& backend, const FlipJob& job, int capacity, const MakeTrials<Backend>& make, bool dry_run)
      : backend_(backend),
        job_(job),
        capacity_(capacity),
        slots_(std::clamp(capacity / 2048, 1, larger(1, 4096 / cells()))),
        memory_(dry_run),
        trials_(make({backend, memory_, job_, capacity})),
        results_{memory_.template rows<TrialOutcome>(trials_->group_size(), capacity),
                 memory_.template rows<BinOutcome>(Int64{trials_->group_size()} * capacity, bins())},
        cell_tallies_(memory_.template rows<CellTally>(cells(), slots_)),
        bin_tallies_(memory_.template rows<BinTally>(cells(), bins())) {}

  [[nodiscard]] Int64 bytes() const { return memory_.bytes(); }

  FlipTallies run(Int64 first_trial, Int64 trials) override {
    backend_.make_current();
    backend_.zero(cell_tallies_.data, Int64{cells()} * slots_);
    if (bins() > 0) backend_.zero(bin_tallies_.data, Int64{cells()} * bins());
    for_each_group(first_trial, trials, [&](TrialBatch batch, CellGroup group) {
      trials_->measure(batch, group, results_, {});
      tally_outcomes(backend_, batch.trials, group, results_.outcomes, cell_tallies_);
      if (bins() > 0) tally_bins(backend_, batch.trials, group, results_.histograms, bin_tallies_);
    });
    FlipTallies tallies{std::vector<CellTally>(cells()), to_host(backend_, bin_tallies_.data, Int64{cells()} * bins())};
    const std::vector<CellTally> by_slot = to_host(backend_, cell_tallies_.data, Int64{cells()} * slots_);
    for (Int64 k = 0; k < std::ssize(by_slot); ++k) tallies.cells[k / slots_] += by_slot[k];
    return tallies;
  }

  std::vector<TrialRecord> inspect(Int64 first_trial, Int64 trials) override {
    backend_.make_current();
    std::vector<TrialRecord> all(static_cast<std::size_t>(trials));
    for_each_group(first_trial, trials, [&](TrialBatch batch, CellGroup group) {
      const auto records = std::span(all).subspan(batch.first_trial - first_trial, batch.trials);
      trials_->measure(batch, group, results_, records);
      for (int problem = 0; problem < batch.trials * group.count; ++problem) {
        const int trial = problem / group.count;
        records[trial].outcomes.push_back(to_host(backend_, results_.outcomes[problem % group.count] + trial, 1)[0]);
        for (const BinOutcome& bin : to_host(backend_, results_.histograms[problem], bins()))
          records[trial].bins.push_back(bin);
      }
    });
    return all;
  }

 private:
  [[nodiscard]] int cells() const { return static_cast<int>(job_.dimensions.size()); }
  [[nodiscard]] int bins() const { return job_.model.ratio_bins; }

  // The group that is not full has the narrowest cells.
  template <class Visit>
  void for_each_group(Int64 first_trial, Int64 trials, Visit visit) {
    const int size = trials_->group_size();
    for (Int64 done = 0; done < trials; done += capacity_) {
      const int count = static_cast<int>(smaller<Int64>(trials - done, capacity_));
      const TrialBatch batch{job_.model.seed, job_.n, first_trial + done, count};
      trials_->prepare(batch);
      for (CellGroup group{0, (cells() - 1) % size + 1}; group.first < cells();
           group = {group.first + group.count, size}) {
        backend_.zero(results_.outcomes.data, Int64{group.count} * capacity_);
        visit(batch, group);
      }
    }
  }

  Backend& backend_;
  FlipJob job_;
  int capacity_;
  int slots_;  // a cell's tally is kept in parts, so that many teams share a long batch
  Memory<Backend> memory_;
  std::unique_ptr<Trials> trials_;
  GroupResults results_;
  Rows<CellTally> cell_tallies_;
  Rows<BinTally> bin_tallies_;
};

// The most trials in a batch, whatever the engine.
template <class Backend>
Int64 most_flip_trials(const FlipJob& job) {
  const bool solves = job.model.method == Method::lstsq;
  Int64 most = solves ? Backend::most_solves : Backend::most_samples;
  // Libraries index a batch with 32-bit integers.
  most =
      smaller(most, INT32_MAX / (BasisBatch::storage(job.n, solves ? job.dimensions.back() + 8 : 1) + 4 * random_tile));
  // A histogram takes far longer than its memory suggests, and one launch must stay short.
  if (job.model.ratio_bins > 0)
    most = smaller(most, Int64{4'000'000'000} / job.n / smaller(job.n, 40 * job.model.ratio_bins));
  return most;
}

// An engine whose batches are make(setup), with at most most(job) trials.
template <class Backend>
FlipEngineType flip_engine(Backend& backend, FlipEngineType type, const std::type_identity_t<MakeTrials<Backend>>& make,
                           const std::function<Int64(const FlipJob&)>& most = most_flip_trials<Backend>) {
  type.plan = [&backend, make, most](const FlipJob& job, Int64 trials) {
    BatchPlan plan = plan_batch(backend, smaller(trials, most(job)), [&](int capacity) {
      return FlipPipeline<Backend>(backend, job, capacity, make, /*dry_run=*/true).bytes();
    });
    // Small trials go side by side, and a part-filled vector of them takes as long as a full one.
    constexpr int multiple = Backend::trials_side_by_side;
    if (plan.capacity > multiple && plan.capacity < trials) plan.capacity -= plan.capacity % multiple;
    return plan;
  };
  type.open = [&backend, make](const FlipJob& job, BatchPlan plan) {
    backend.make_current();
    return std::make_unique<FlipPipeline<Backend>>(backend, job, plan.capacity, make, /*dry_run=*/false);
  };
  return type;
}

}  // namespace qflip

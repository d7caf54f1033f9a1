// The fit engine whose fits stay on the device. It measures their damage there, and sends back one outcome a trial.
#pragma once

#include "kernels/fits/measure.hpp"
#include "kernels/fits/policy_value.hpp"

namespace qflip {

template <class Backend>
void gather_rows(Backend& backend, Rows<Uint64> from, const int* picks, int count, Rows<Uint64> to) {
  const auto length = static_cast<int>(from.stride);
  backend.launch({count, length}, [=] QFLIP_KERNEL(auto& team, int row, int) {
    team.for_each(length, [source = from[picks[row]], target = to[row]](int k) { target[k] = source[k]; });
  });
}

// Without `EvaluatesPolicies` it hands every policy to the host, whose Gauss–Seidel sweeps suit one thread better.
template <class Backend, bool EvaluatesPolicies>
class ResidentFits final : public FitEngine {
 public:
  ResidentFits(Backend& backend, const FitJob& job, int capacity, bool dry_run = false)
      : backend_(backend), job_(job), pipeline_(backend, job, capacity, dry_run), memory_(dry_run) {
    const int policy_states = job.dynamics.starts.empty() ? 0 : job.states();
    measures_ = {job.states(),
                 memory_.share(backend, job.first_pair),
                 {memory_.share(backend, job.target_errors), Int64{job.actions} * job.stride()},
                 job.regret_threshold,
                 memory_.template rows<double>(capacity, Int64{damage_terms} * job.states()),
                 memory_.template rows<Uint64>(capacity, policy_states),
                 memory_.template array<FitOutcome>(capacity)};
    unevaluated_ = memory_.template array<int>(capacity);
    if (EvaluatesPolicies && policy_states > 0) {
      policies_ = make_policy_view(backend, memory_, job.dynamics, measures_.first_pair, measures_.greedy,
                                   measures_.outcomes, capacity);
    }
  }

  [[nodiscard]] Int64 bytes() const { return pipeline_.bytes() + memory_.bytes(); }

  FitBatch run(Int64 first_trial, int trials, bool keeps_fits) override {
    pipeline_.fit(first_trial, trials);
    if (job_.actions == track_groups) {
      measure_damage<true>(backend_, pipeline_.batch(), pipeline_.view(), measures_);
    } else {
      measure_damage<false>(backend_, pipeline_.batch(), pipeline_.view(), measures_);
    }
    if constexpr (EvaluatesPolicies) {
      if (!job_.dynamics.starts.empty()) evaluate_policies(backend_, trials, policies_);
    }
    FitBatch batch{to_host(backend_, measures_.outcomes, trials)};
    fetch_unevaluated_policies(batch);
    if (keeps_fits) pipeline_.fetch_fits(batch);
    return batch;
  }

 private:
  // In one copy, through the terms' memory, which is free by now.
  void fetch_unevaluated_policies(FitBatch& batch) {
    std::vector<int> trials;
    for (int trial = 0; trial < std::ssize(batch.outcomes); ++trial) {
      if (batch.outcomes[trial].stage != FitStage::measured) continue;
      batch.outcomes[trial].greedy_row = static_cast<int>(trials.size());
      trials.push_back(trial);
    }
    if (trials.empty()) return;
    const Rows<Uint64> gathered{reinterpret_cast<Uint64*>(measures_.terms.data), job_.states()};
    backend_.upload(trials.data(), std::ssize(trials), unevaluated_);
    gather_rows(backend_, measures_.greedy, unevaluated_, static_cast<int>(trials.size()), gathered);
    batch.greedy = to_host(backend_, gathered.data, std::ssize(trials) * gathered.stride);
  }

  Backend& backend_;
  const FitJob& job_;
  FitPipeline<Backend> pipeline_;
  Memory<Backend> memory_;
  MeasureView measures_{};
  PolicyView policies_{};
  int* unevaluated_ = nullptr;
};

}  // namespace qflip

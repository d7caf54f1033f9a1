// The landscape engine, written once over a back end: a team for each start.
#pragma once

#include <algorithm>
#include <type_traits>

#include "kernels/landscape/descent.hpp"
#include "kernels/parallel/launch.hpp"

namespace qflip {

// Starts the descents if `first_start` is not negative, then takes each that is still going some steps further.
template <class Backend>
void descend(Backend& backend, LandscapeView view, int starts, Int64 first_start, int steps, Uint64* unfinished) {
  backend.launch({starts, view.pairs / 8}, [=] QFLIP_KERNEL(auto& team, int index, int) {
    using Descent = BellmanDescent<std::remove_reference_t<decltype(team)>>;
    const Descent descent(team, view, index);
    DescentState state = first_start >= 0 ? descent.start(first_start + index) : view.progress[index];
    for (int step = 0; step < steps && !state.stopped(); ++step) descent.step(state);
    team.sync();
    if (team.leads()) view.progress[index] = state;
    if (team.leads() && !state.stopped()) team.add(unfinished, 1);
  });
}

template <class Backend>
class LandscapePipeline final : public LandscapeEngine {
 public:
  LandscapePipeline(Backend& backend, const LandscapeJob& job, int capacity, bool dry_run = false)
      : backend_(backend),
        memory_(dry_run),
        view_{job.seed,
              job.states,
              job.pairs,
              job.stride(),
              job.columns,
              memory_.share(backend, job.first_pair),
              memory_.share(backend, job.costs),
              memory_.share(backend, job.first_successor),
              memory_.share(backend, job.successors),
              memory_.share(backend, job.first_arrival),
              memory_.share(backend, job.arrivals),
              memory_.share(backend, job.features),
              job.start_scale,
              job.safe_step,
              memory_.template array<DescentState>(capacity),
              memory_.template rows<double>(capacity, Int64{job.columns} * (6 + job.columns)),
              memory_.template rows<double>(capacity, 3 * Int64{job.stride()} + round_up(job.states, 8))},
        unfinished_(memory_.template array<Uint64>(1)),
        step_work_(8 * job.evaluation_work()) {}

  [[nodiscard]] Int64 bytes() const { return memory_.bytes(); }

  Descents run(Int64 first_start, int starts, const std::function<void()>& between_launches) override {
    backend_.make_current();
    // The limit is a multiple of every launch's length, so the result does not depend on the batch.
    const int most_steps = 2048 + 256 * view_.columns;
    const Int64 work = larger(starts, 256) * step_work_;
    const int steps =
        static_cast<int>(std::bit_floor(static_cast<Uint64>(std::clamp<Int64>(Int64{2'000'000'000} / work, 1, 256))));
    backend_.zero(view_.small.data, starts * view_.small.stride);  // all of it is copied back, used or not
    Uint64 unfinished = 1;
    for (int done = 0; done < most_steps && unfinished > 0; done += steps) {
      between_launches();
      backend_.zero(unfinished_, 1);
      descend(backend_, view_, starts, done == 0 ? first_start : -1, steps, unfinished_);
      backend_.download(unfinished_, 1, &unfinished);
    }
    Descents descents;
    const std::vector<double> small = to_host(backend_, view_.small.data, starts * view_.small.stride);
    auto weights = small.begin();
    for (const DescentState& state : to_host(backend_, view_.progress, starts)) {
      descents.errors.push_back(state.stopped() ? state.error : NAN);
      descents.weights.insert(descents.weights.end(), weights, weights + view_.columns);
      weights += view_.small.stride;
    }
    return descents;
  }

 private:
  Backend& backend_;
  Memory<Backend> memory_;
  LandscapeView view_;
  Uint64* unfinished_;
  Int64 step_work_;  // a line search takes several evaluations
};

}  // namespace qflip

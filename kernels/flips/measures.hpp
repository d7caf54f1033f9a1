// What a trial measures in O(N): the error of the fit, and whether each state keeps its best action.
#pragma once

#include "kernels/flips/job.hpp"
#include "kernels/parallel/launch.hpp"

namespace qflip {

// q and q̂ of a batch, with their entries in the same order.
struct Comparison {
  int n;
  int trials;
  Rows<double> q;
  Rows<double> fit;
  const double* tie_width;  // differences up to this are ties
  TrialOutcome* outcomes;
};

template <class Backend>
void set_tie_widths(Backend& backend, TrialBatch batch, Rows<double> q, double* tie_width) {
  backend.launch({batch.trials, batch.n}, [=] QFLIP_KERNEL(auto& team, int trial, int) {
    const double largest = team.max(batch.n, [&](int i) { return std::abs(q[trial][i]); });
    if (team.leads()) tie_width[trial] = discrete_tie_width * largest;
  });
}

template <class Backend>
void measure_error(Backend& backend, Comparison values, const double* sq_norm) {
  backend.launch(grid_of_spans(values.trials, values.n), [=] QFLIP_KERNEL(auto& team, int trial, int part) {
    const Span span(part, values.n);
    const double* q = values.q[trial] + span.first;
    const double* fit = values.fit[trial] + span.first;
    const double sq_error = team.sum(span.length, [&](int i) { return square(fit[i] - q[i]); });
    if (team.leads()) team.add(&values.outcomes[trial].sq_error, to_share_units(sq_error / sq_norm[trial]));
  });
}

// The chance that the fitted greedy action, split evenly among ties, is one of q's best. `position` says where
// each original entry now stands, and is null if none has moved.
template <class Backend>
void measure_best_kept(Backend& backend, Comparison values, int actions, bool maximises, Rows<Uint32> position) {
  const double sign = maximises ? -1 : 1;
  const int states = values.n / actions;
  backend.launch(grid_of_spans(values.trials, states), [=] QFLIP_KERNEL(auto& team, int trial, int part) {
    const Span span(part, states);
    const double* q = values.q[trial];
    const double* fit = values.fit[trial];
    const double width = values.tie_width[trial];
    const double kept = team.sum(span.length, [&](int state) {
      const auto entry = [&](int action) {
        const int original = (span.first + state) * actions + action;
        return position.data == nullptr ? static_cast<Uint32>(original) : position[trial][original];
      };
      double best = INFINITY;
      double best_fit = INFINITY;
      for (int action = 0; action < actions; ++action) {
        best = smaller(best, sign * q[entry(action)]);
        best_fit = smaller(best_fit, sign * fit[entry(action)]);
      }
      int greedy = 0;
      int right = 0;
      for (int action = 0; action < actions; ++action) {
        const bool chosen = sign * fit[entry(action)] - best_fit <= width;
        greedy += chosen;
        right += chosen & (sign * q[entry(action)] - best <= width);
      }
      return static_cast<double>(right) / greedy;
    });
    if (team.leads()) team.add(&values.outcomes[trial].best_kept, to_share_units(kept / states));
  });
}

}  // namespace qflip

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
  const double* tie_width;  // fitted values that differ by no more than this are tied
  TrialOutcome* outcomes;
};

QFLIP_HOST_DEVICE double tie_width_for(double sq_norm) { return discrete_tie_width * std::sqrt(sq_norm); }

template <class Backend>
void set_tie_widths(Backend& backend, int trials, const double* sq_norm, double* tie_width) {
  backend.launch(grid_of_spans(1, trials), [=] QFLIP_KERNEL(auto& team, int, int part) {
    const Span span(part, trials);
    team.for_each(span.length, [&](int i) { tie_width[span.first + i] = tie_width_for(sq_norm[span.first + i]); });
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
        right += chosen & (sign * q[entry(action)] == best);
      }
      return static_cast<double>(right) / greedy;
    });
    if (team.leads()) team.add(&values.outcomes[trial].best_kept, to_share_units(kept / states));
  });
}

}  // namespace qflip

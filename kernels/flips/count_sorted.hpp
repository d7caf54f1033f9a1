// Counts flips in O(N log N) as inversions, where only equal values tie. Entries stand in ascending order of q.
#pragma once

#include "kernels/flips/measures.hpp"

namespace qflip {

// The fit after a stable sort: its values, and the place in q's order that each came from.
struct SortedFit {
  Rows<double> values;
  Rows<Uint32> origin;
};

template <class Backend>
void count_equal_neighbours(Backend& backend, int trials, int n, Rows<double> sorted, Uint64* counts) {
  backend.zero(counts, trials);
  backend.launch(grid_of_spans(trials, n - 1), [=] QFLIP_KERNEL(auto& team, int trial, int part) {
    const Span span(part, n - 1);
    const double* values = sorted[trial] + span.first;
    const Uint64 equal = team.sum(span.length, [&](int i) { return Uint64{values[i] == values[i + 1]}; });
    if (team.leads()) team.add(counts + trial, equal);
  });
}

template <class Backend>
void restore_fit(Backend& backend, Comparison values, SortedFit sorted) {
  backend.launch({values.trials, values.n}, [=] QFLIP_KERNEL(auto& team, int trial, int) {
    team.for_each(values.n, [&](int k) { values.fit[trial][sorted.origin[trial][k]] = sorted.values[trial][k]; });
  });
}

// Gives equal q's the same place, so that they make no inversion. Equal fits make none because the sort is stable.
template <class Backend>
void merge_tied_origins(Backend& backend, Comparison values, SortedFit sorted, const Uint64* q_ties) {
  backend.launch(grid_of_spans(values.trials, values.n), [=] QFLIP_KERNEL(auto& team, int trial, int part) {
    if (q_ties[trial] == 0) return;
    const Span span(part, values.n);
    const double* q = values.q[trial];
    Uint32* origin = sorted.origin[trial] + span.first;
    team.for_each(span.length, [&](int k) {
      const int place = static_cast<int>(origin[k]);
      if (place == 0 || q[place - 1] < q[place]) return;
      origin[k] = static_cast<Uint32>(first_false(0, place, [&](int i) { return q[i] < q[place]; }));
    });
  });
}

// An entry ties with the earlier ones that have its fit and a smaller q.
template <class Backend>
void count_tied_fits(Backend& backend, Comparison values, SortedFit sorted, const Uint64* fit_ties) {
  backend.launch(grid_of_spans(values.trials, values.n), [=] QFLIP_KERNEL(auto& team, int trial, int part) {
    if (fit_ties[trial] == 0) return;
    const Span span(part, values.n);
    const double* fit = sorted.values[trial];
    const Uint32* origin = sorted.origin[trial];
    const Uint64 tied = team.sum(span.length, [&](int offset) {
      const int k = span.first + offset;
      if (k == 0 || fit[k - 1] < fit[k]) return Uint64{0};
      const int same_fit = first_false(0, k, [&](int i) { return fit[i] < fit[k]; });
      return static_cast<Uint64>(first_false(same_fit, k, [&](int i) { return origin[i] < origin[k]; }) - same_fit);
    });
    if (team.leads()) team.add(&values.outcomes[trial].tied, tied);
  });
}

}  // namespace qflip

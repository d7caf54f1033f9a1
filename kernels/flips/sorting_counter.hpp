// The general way to compare fits with q: put the entries in ascending order of q, and count with a sorter.
#pragma once

#include "kernels/flips/inner_product.hpp"
#include "kernels/flips/pair_counter.hpp"
#include "kernels/flips/trials.hpp"

namespace qflip {

template <class Backend>
void invert_permutations(Backend& backend, TrialBatch batch, Rows<Uint32> origin, Rows<Uint32> position) {
  backend.launch(grid_of_spans(batch.trials, batch.n), [=] QFLIP_KERNEL(auto& team, int trial, int part) {
    const Span span(part, batch.n);
    team.for_each(span.length,
                  [&](int k) { position[trial][origin[trial][span.first + k]] = static_cast<Uint32>(span.first + k); });
  });
}

// Moves entry i to position[i], or leaves it at i if there are no positions.
template <class Backend>
void move_entries(Backend& backend, TrialBatch batch, Rows<Uint32> position, Rows<double> from, Rows<double> to) {
  backend.launch(grid_of_spans(batch.trials, batch.n), [=] QFLIP_KERNEL(auto& team, int trial, int part) {
    const Span span(part, batch.n);
    team.for_each(span.length, [&](int offset) {
      const auto i = static_cast<Uint32>(span.first + offset);
      to[trial][position.data == nullptr ? i : position[trial][i]] = from[trial][i];
    });
  });
}

// Holds each trial's q and one fit, in ascending order of q if sorts_q(n).
template <class Backend, class Sorter>
class OrderedEntries {
 public:
  OrderedEntries(const FlipSetup<Backend>& setup, bool has_vectors, CountShortcut shortcut)
      : norms(setup),
        backend_(setup.backend),
        model_(setup.job.model),
        counter_(setup.backend, setup.memory, setup.job, setup.capacity, setup.stride(), shortcut),
        tie_width_(setup.memory.template array<double>(setup.capacity)) {
    if (has_vectors) q = setup.template vectors<double>();
    if (has_vectors) fit = setup.template vectors<double>();
    if (sorts_q(setup.job.n) && moves_entries(model_)) position = setup.template vectors<Uint32>();
  }

  // Takes q from `fit` if it is to be sorted.
  void arrange(TrialBatch batch) {
    norms.measure(batch, sorts_q(batch.n) ? fit : q);
    if (model_.discrete()) {
      set_tie_widths(backend_, batch.trials, norms.squared, tie_width_);
    } else {
      backend_.zero(tie_width_, batch.trials);
    }
    if (!sorts_q(batch.n)) return;
    const Rows<Uint32> origin = counter_.sort_q(batch.trials, fit, q);
    if (position.data != nullptr) invert_permutations(backend_, batch, origin, position);
  }

  // Destroys the fit.
  void measure(TrialBatch batch, TrialOutcome* outcomes, Rows<BinOutcome> histogram) {
    const Comparison values{batch.n, batch.trials, q, fit, tie_width_, outcomes};
    measure_error(backend_, values, norms.squared);
    if (model_.actions > 0) measure_best_kept(backend_, values, model_.actions, model_.maximises, position);
    counter_.count(values, histogram);
  }

  Rows<double> q;
  Rows<double> fit;
  Rows<Uint32> position;  // where each original entry now stands; null if that is not needed
  Norms<Backend> norms;   // of q

 private:
  Backend& backend_;
  FlipModel model_;
  PairCounter<Backend, Sorter> counter_;
  double* tie_width_;
};

template <class Backend, class Sorter = typename Backend::Sorter>
class SortingCounter final : public Counter {
 public:
  explicit SortingCounter(const FlipSetup<Backend>& setup, CountShortcut shortcut = nullptr)
      : backend_(setup.backend), entries_(setup, sorts_q(setup.job.n), shortcut) {}

  void prepare(TrialBatch batch, Rows<double> q) override {
    place(batch, {}, q, sorts_q(batch.n) ? entries_.fit : entries_.q);
    entries_.arrange(batch);
  }

  void count(TrialBatch batch, CellGroup group, Rows<double> /*q*/, Rows<double> fits, GroupResults results) override {
    for (int cell = 0; cell < group.count; ++cell) {
      place(batch, entries_.position, group.of_cell(fits, cell), entries_.fit);
      entries_.measure(batch, results.outcomes[cell], group.of_cell(results.histograms, cell));
    }
  }

 private:
  // Vectors that are not sorted are used where they are.
  void place(TrialBatch batch, Rows<Uint32> position, Rows<double> from, Rows<double>& to) {
    if (sorts_q(batch.n)) return move_entries(backend_, batch, position, from, to);
    to = from;
  }

  Backend& backend_;
  OrderedEntries<Backend, Sorter> entries_;
};

}  // namespace qflip

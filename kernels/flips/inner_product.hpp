// Inner products of a batch of long vectors, summed span by span in a fixed order.
#pragma once

#include "kernels/flips/trials.hpp"

namespace qflip {

template <class Backend>
void inner_products(Backend& backend, TrialBatch batch, Rows<double> a, Rows<double> b, Rows<double> partials,
                    double* products) {
  const Grid grid = grid_of_spans(batch.trials, batch.n);
  const Rows<double> sums = grid.parts == 1 ? Rows<double>{products, 1} : partials;
  backend.launch(grid, [=] QFLIP_KERNEL(auto& team, int trial, int part) {
    const Span span(part, batch.n);
    const double* left = a[trial] + span.first;
    const double* right = b[trial] + span.first;
    const double sum = team.sum(span.length, [&](int i) { return left[i] * right[i]; });
    if (team.leads()) sums[trial][part] = sum;
  });
  if (grid.parts == 1) return;
  backend.launch({batch.trials, grid.parts}, [=] QFLIP_KERNEL(auto& team, int trial, int) {
    const double sum = team.sum(grid.parts, [&](int part) { return partials[trial][part]; });
    if (team.leads()) products[trial] = sum;
  });
}

template <class Backend>
struct Norms {
  Backend& backend;
  Rows<double> partials;
  double* squared;

  explicit Norms(const FlipSetup<Backend>& setup)
      : backend(setup.backend),
        partials(setup.memory.template rows<double>(setup.capacity, divide_up(setup.job.n, span_length))),
        squared(setup.memory.template array<double>(setup.capacity)) {}

  void measure(TrialBatch batch, Rows<double> vectors) {
    inner_products(backend, batch, vectors, vectors, partials, squared);
  }
};

}  // namespace qflip

// Problems too small to fill a vector go side by side, a trial to each lane.
#pragma once

#include "kernels/cpu/simd.hpp"
#include "kernels/flips/measures.hpp"
#include "kernels/parallel/basis_batch.hpp"

namespace qflip::cpu {

// The normal equations in float64. Each fit is checked against its residual.
class LaneSolver {
 public:
  static constexpr int most_columns = 24;

  // Beyond this the bases of a vector of trials no longer fit the first-level cache.
  static bool suits(int rows, int columns) { return columns <= most_columns && Int64{rows} * columns <= 1200; }

  template <class Backend>
  LaneSolver(Memory<Backend>& memory, int rows, int columns, int capacity)
      : rows_(round_up(rows, double_lanes)),
        bases_(memory.template rows<Doubles>(divide_up(capacity, double_lanes), Int64{rows_} * columns)),
        factors_(memory.template rows<Doubles>(divide_up(capacity, double_lanes), Int64{most_columns} * columns)),
        vectors_(memory.template rows<Doubles>(2, rows_)) {}

  void factor(const BasisBatch& basis) const;

  // On the basis's first columns. Returns whether any trial needs the stable solver.
  bool project(const BasisBatch& basis, Rows<double> q, Rows<double> fit, FitStatus* status) const;

 private:
  int rows_;
  Rows<Doubles> bases_;
  Rows<Doubles> factors_;  // L by columns, with the diagonal inverted
  Rows<Doubles> vectors_;
};

// For at most 48 entries and no tie width. Returns false, and the counts mean nothing, if some pair may tie.
bool count_pairs_in_lanes(const Comparison& values);

}  // namespace qflip::cpu

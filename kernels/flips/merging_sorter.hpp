// Counts flips with a stable sort and a merge, for back ends with many threads to a team.
#pragma once

#include "kernels/flips/count_sorted.hpp"
#include "kernels/parallel/merge_inversions.hpp"

namespace qflip {

template <class Backend, class Sort, class Inversions = TeamMerge<Backend>>
class MergingSorter {
 public:
  static constexpr bool counts_by_origin = true;

  MergingSorter(Backend& backend, Memory<Backend>& memory, int length, Int64 stride, int capacity, bool gives_origin)
      : backend_(backend),
        sort_(backend, memory, length, stride, capacity, gives_origin),
        inversions_(backend, memory, length, capacity),
        fit_ties_(memory.template array<Uint64>(capacity)) {}

  // Destroys `keys`. All three have the stride given to the constructor.
  void sort(int problems, Rows<double> keys, Rows<double> sorted, Rows<Uint32> origin) {
    sort_.sort(problems, keys, sorted, origin);
  }

  // Adds the flips and the ties, for ascending q, of which `q_ties` neighbours are equal. Destroys the fit.
  void count_pairs(Comparison values, const Uint64* q_ties, SortedFit sorted) {
    sort(values.trials, values.fit, sorted.values, sorted.origin);
    merge_tied_origins(backend_, values, sorted, q_ties);
    count_equal_neighbours(backend_, values.trials, values.n, sorted.values, fit_ties_);
    count_tied_fits(backend_, values, sorted, fit_ties_);
    const Rows<Uint64> flips{&values.outcomes->flips, sizeof(TrialOutcome) / sizeof(Uint64)};
    inversions_.count(values.trials, sorted.origin, borrow_half(values.fit, 0), flips);
  }

 private:
  Backend& backend_;
  Sort sort_;
  Inversions inversions_;
  Uint64* fit_ties_;
};

}  // namespace qflip

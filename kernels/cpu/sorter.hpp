// Stable sorts of finite doubles, and counts of the pairs that they would reorder.
#pragma once

#include "kernels/flips/count_sorted.hpp"

namespace qflip::cpu {

class NetworkSorter {
 public:
  static constexpr bool counts_by_origin = false;

  template <class Backend>
  NetworkSorter(Backend& /*backend*/, Memory<Backend>& memory, int length, Int64 /*stride*/, int /*capacity*/,
                bool gives_origin)
      : length_(length),
        borrows_(gives_origin && length > most_with_own_scratch),
        digits_(memory.template array<std::uint8_t>(borrows_ ? 0 : length)),
        spare_origin_(memory.template array<Uint32>(gives_origin && !borrows_ ? length : 0)) {}

  // Destroys `keys`. `origin` says where each came from, and is null unless the sorter gives it.
  void sort(int problems, Rows<double> keys, Rows<double> sorted, Rows<Uint32> origin) const;

  // Adds the flips and the ties, for ascending q, of which `q_ties` neighbours are equal. Destroys the fit.
  void count_pairs(Comparison values, const Uint64* q_ties, SortedFit scratch) const;

 private:
  // A long array with origins borrows its scratch from the outputs, which saves 5 bytes an entry but costs a merge.
  static constexpr int most_with_own_scratch = 1 << 17;

  int length_;
  bool borrows_;
  std::uint8_t* digits_;
  Uint32* spare_origin_;
};

}  // namespace qflip::cpu

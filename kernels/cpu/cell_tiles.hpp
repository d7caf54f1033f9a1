// Goes through a batch in tiles of cells, whose count is a compile-time constant, so that their sums stay in registers.
#pragma once

#include "kernels/cpu/simd.hpp"
#include "kernels/parallel/basis_batch.hpp"

namespace qflip::cpu {

inline constexpr int cells_per_tile = 4;

// Calls visit(trial, an array of its served problems, the most columns among them).
template <class Visit>
void for_each_tile(const CellBatch& cells, Visit visit) {
  for (int trial = 0; trial < cells.basis.problems; ++trial) {
    for (int first = 0; first < cells.count; first += cells_per_tile) {
      const CellTile<cells_per_tile> tile(cells, trial, first);
      unroll<cells_per_tile>([&](auto last) {
        if (tile.count != last + 1) return;
        std::array<int, last + 1> problems;
        unroll<last + 1>([&](int k) { problems[k] = tile.problems[k]; });
        visit(trial, problems, tile.columns);
      });
    }
  }
}

}  // namespace qflip::cpu

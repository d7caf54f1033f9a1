// Float32 matrix × vector in either precision, which cuBLAS lacks, for back ends with many threads to a team.
#pragma once

#include "kernels/parallel/basis_batch.hpp"
#include "kernels/parallel/launch.hpp"

namespace qflip {

struct TeamProducts {
  // product = G·weights, a thread to a row.
  template <class Backend, class Real>
  static void multiply(Backend& backend, CellBatch cells, Rows<Real> weights, Rows<Real> product) {
    constexpr int rows_per_team = 128;
    const BasisBatch basis = cells.basis;
    const Grid grid{cells.problems(), smaller(basis.rows, rows_per_team), divide_up(basis.rows, rows_per_team)};
    backend.launch(grid, [=] QFLIP_KERNEL(auto& team, int problem, int part) {
      if (!cells.serves(problem)) return;
      const int first = part * rows_per_team;
      const int trial = cells.trial_of(problem);
      const int d = cells.columns_of(problem);
      team.for_each(smaller(rows_per_team, basis.rows - first), [&](int i) {
        Real sum = 0;
        for (int j = 0; j < d; ++j)
          sum = multiply_add<Real>(basis.column(trial, j)[first + i], weights[problem][j], sum);
        product[problem][first + i] = sum;
      });
    });
  }

  // gradient = Gᵀ·residual, a team to a few columns.
  template <class Backend, class Real>
  static void multiply_transposed(Backend& backend, CellBatch cells, Rows<Real> residual, Rows<float> gradient) {
    constexpr int columns_per_team = 4;
    const BasisBatch basis = cells.basis;
    const Grid grid{cells.problems(), divide_up(basis.rows, 16), divide_up(basis.columns, columns_per_team)};
    backend.launch(grid, [=] QFLIP_KERNEL(auto& team, int problem, int part) {
      if (!cells.serves(problem)) return;
      for (int j = part * columns_per_team; j < smaller((part + 1) * columns_per_team, cells.columns_of(problem));
           ++j) {
        const float* column = basis.column(cells.trial_of(problem), j);
        const Real sum = team.sum(basis.rows, [&](int i) { return column[i] * residual[problem][i]; });
        if (team.leads()) gradient[problem][j] = static_cast<float>(sum);
      }
    });
  }
};

}  // namespace qflip

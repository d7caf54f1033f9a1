// The rank-revealing float64 solver: modified Gram–Schmidt with column pivoting on [G q]. Its residual is backward
// stable (Björck, 1967), and no library offers a batched rank-deficient solve on a GPU.
#pragma once

#include "kernels/flips/job.hpp"
#include "kernels/parallel/basis_batch.hpp"
#include "kernels/parallel/launch.hpp"

namespace qflip {

// One problem's workspace. Row-major, with q as column 0: a thread owns a column, and neighbours read neighbours.
class GramSchmidt {
 public:
  static Int64 storage(int rows, int columns) { return (Int64{rows} + 2) * (columns + 1) + rows; }

  QFLIP_HOST_DEVICE GramSchmidt(double* workspace, int rows, int columns)
      : rows_(rows),
        columns_(columns),
        sq_norms_(workspace),
        overlaps_(sq_norms_ + columns + 1),
        pivot_(overlaps_ + columns + 1),
        matrix_{pivot_ + rows, columns + 1} {}

  template <class Team>
  QFLIP_KERNEL void project(Team& team, BasisBatch basis, int problem, const double* q, double* fit,
                            TrialOutcome& outcome) const {
    load(team, basis, problem, q);
    const double negligible = square(32 * 0x1p-52 * rows_);
    int left = columns_;
    for (; left > 0; --left) {
      const double largest = team.max(left, [&](int j) { return sq_norms_[j + 1]; });
      if (largest <= negligible) break;
      const int chosen = team.max(left, [&](int j) { return sq_norms_[j + 1] == largest ? j + 1 : 0; });
      const double scale = 1 / std::sqrt(largest);
      team.for_each(rows_, [&](int i) {
        pivot_[i] = matrix_[i][chosen] * scale;
        matrix_[i][chosen] = matrix_[i][left];
      });
      team.sync();
      remove_pivot(team, left);
    }
    team.for_each(rows_, [&](int i) { fit[i] = q[i] - matrix_[i][0]; });
    team.sync();
    if (!team.leads()) return;
    outcome.rank_deficient = left > 0;
    outcome.stable_solves = 1;
  }

 private:
  // Columns get unit length, so that their units cannot change the rank.
  template <class Team>
  QFLIP_KERNEL void load(Team& team, BasisBatch basis, int problem, const double* q) const {
    team.for_each(rows_, [&](int i) { matrix_[i][0] = q[i]; });
    team.for_each(columns_, [&](int j) {
      const float* column = basis.column(problem, j);
      double sq_norm = 0;
      for (int i = 0; i < rows_; ++i) sq_norm += square<double>(column[i]);
      const double scale = sq_norm > 0 ? 1 / std::sqrt(sq_norm) : 0.0;
      for (int i = 0; i < rows_; ++i) matrix_[i][j + 1] = column[i] * scale;
      sq_norms_[j + 1] = sq_norm > 0 ? 1 : 0;
    });
    team.sync();
  }

  // Index j stays with one thread from loop to loop, so the rows need no barrier between them.
  template <class Team>
  QFLIP_KERNEL void remove_pivot(Team& team, int width) const {
    double* overlaps = overlaps_;
    double* sq_norms = sq_norms_;
    team.for_each(width, [&](int j) { overlaps[j] = sq_norms[j] = 0; });
    for (int i = 0; i < rows_; ++i) {
      const double weight = pivot_[i];
      const double* row = matrix_[i];
      team.for_each(width, [&](int j) { overlaps[j] = multiply_add(weight, row[j], overlaps[j]); });
    }
    for (int i = 0; i < rows_; ++i) {
      const double weight = -pivot_[i];
      double* row = matrix_[i];
      team.for_each(width, [&](int j) {
        const double value = multiply_add(weight, overlaps[j], row[j]);
        row[j] = value;
        sq_norms[j] = multiply_add(value, value, sq_norms[j]);
      });
    }
    team.sync();
  }

  int rows_;
  int columns_;
  double* sq_norms_;
  double* overlaps_;
  double* pivot_;
  Rows<double> matrix_;
};

// Refits the problems that ask for it. Each of `slots` teams has one workspace and takes every slots-th trial.
template <class Backend>
void fit_stably(Backend& backend, CellBatch cells, Rows<double> q, Rows<double> fits, int slots,
                Rows<double> workspaces, Rows<TrialOutcome> outcomes) {
  for (int cell = 0; cell < cells.count; ++cell) {
    backend.launch({slots, cells.basis.columns + 1}, [=] QFLIP_KERNEL(auto& team, int slot, int) {
      const GramSchmidt solver(workspaces[slot], cells.basis.rows, cells.dimensions[cell]);
      for (int trial = slot; trial < cells.basis.problems; trial += slots) {
        const int problem = trial * cells.count + cell;
        if (cells.status[problem] == FitStatus::needs_stable_solver)
          solver.project(team, cells.basis, trial, q[trial], fits[problem], outcomes[cell][trial]);
      }
    });
  }
}

}  // namespace qflip

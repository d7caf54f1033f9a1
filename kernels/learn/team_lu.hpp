// Gaussian elimination with partial pivoting, by one team. It skips zeros, of which a table's matrix mostly consists.
#pragma once

#include "kernels/portable.hpp"

namespace qflip {

// In place, on a matrix stored by rows. Step k exchanges rows k and pivots[k].
template <class Team>
QFLIP_KERNEL void factor_lu(Team& team, int size, Rows<double> matrix, int* pivots) {
  for (int k = 0; k < size; ++k) {
    team.sync();
    const int rest = size - k;
    const auto magnitude = [=](int i) { return std::abs(matrix[k + i][k]); };
    const double largest = team.max(rest, magnitude);
    int pivot = k;
    if (magnitude(0) < largest) pivot += team.max(rest, [=](int i) { return magnitude(i) == largest ? i : 0; });
    team.sync();
    if (team.leads()) pivots[k] = pivot;
    double* top = matrix[k];
    if (pivot != k) {
      team.for_each(size, [=, other = matrix[pivot]](int j) {
        const double held = top[j];
        top[j] = other[j];
        other[j] = held;
      });
      team.sync();
    }
    for (int i = k + 1; i < size; ++i) {
      double* row = matrix[i];
      if (row[k] == 0) continue;
      team.for_each(rest - 1, [factor = -row[k] / top[k], from = top + k + 1, to = row + k + 1](int j) {
        to[j] = multiply_add(factor, from[j], to[j]);
      });
    }
  }
  team.sync();
}

// Turns the right side into the solution. L's entries are stored without their division by the pivot.
template <class Team>
QFLIP_KERNEL void solve_lu(Team& team, int size, Rows<double> matrix, const int* pivots, double* x) {
  team.sync();
  for (int k = 0; k < size && team.leads(); ++k) {
    const double held = x[k];
    x[k] = x[pivots[k]];
    x[pivots[k]] = held;
  }
  for (int i = 0; i < size; ++i) {
    team.sync();
    const double* row = matrix[i];
    const double known = team.sum(i, [=](int j) { return row[j] * x[j]; });
    if (team.leads()) x[i] = (x[i] - known) / row[i];
  }
  for (int i = size - 1; i >= 0; --i) {
    team.sync();
    const double* row = matrix[i];
    const double known = team.sum(size - 1 - i, [=](int j) { return row[i + 1 + j] * x[i + 1 + j]; });
    if (team.leads()) x[i] -= known / row[i];
  }
  team.sync();
}

}  // namespace qflip

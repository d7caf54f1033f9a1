// Solves with a float64 Gram matrix M. Scaled to a unit diagonal, M = L·D·Lᵀ, and L⁻¹ is kept in its place.
#pragma once

#include "kernels/portable.hpp"

namespace qflip {

class NormalEquations {
 public:
  static constexpr int block = 8;
  static constexpr int vector_count = 2 + block;

  // `vectors` holds that many of `stride` values, which is a multiple of 8.
  QFLIP_HOST_DEVICE NormalEquations(double* matrix, double* vectors, int size, int stride)
      : rows_{matrix, stride},
        scales_(vectors),
        pivots_(vectors + stride),
        work_(pivots_ + stride),
        size_(size),
        stride_(stride) {}

  // entry(i, j), for i ≤ j, may read row i of the matrix. Returns the trace of the scaled inverse, which is about the
  // condition number, or infinity if the factorisation fails.
  template <class Team, class Entry>
  QFLIP_KERNEL double factor(Team& team, Entry entry) const {
    team.for_each(size_, [&](int j) { scales_[j] = entry(j, j) > 1e-200 ? 1 / std::sqrt(entry(j, j)) : NAN; });
    team.sync();
    for (int i = 0; i < size_; ++i) {
      team.for_each(stride_,
                    [&](int j) { rows_[i][j] = j >= i && j < size_ ? entry(i, j) * scales_[i] * scales_[j] : 0.0; });
    }
    // Row k is L⁻¹ up to the diagonal and D·Lᵀ beyond it. Later rows take multiples of it, on both sides at once, and
    // of a block of such rows in one pass.
    for (int first = 0; first < size_; first += block) {
      const int end = smaller(first + block, size_);
      for (int k = first; k < end; ++k) {
        if (!take_pivot_row(team, k, end)) return INFINITY;
      }
      if (end < size_) eliminate_block(team, first);
    }
    team.sync();
    // One sum over the columns, and not one for each row, since a sum makes a GPU's threads wait for each other.
    double* inverses = work_ + stride_;
    team.for_each(size_, [&](int i) { inverses[i] = 1 / pivots_[i]; });
    team.for_each(stride_, [&](int j) { work_[j] = 0; });
    team.sync();
    for (int i = 0; i < size_; ++i) {
      team.for_each(up_to(i), [row = rows_[i], inverse = inverses[i], sums = work_](int j) {
        sums[j] = multiply_add(row[j] * inverse, row[j], sums[j]);
      });
    }
    return team.sum(stride_, [&](int j) { return work_[j]; });
  }

  // 1/√M[j][j]
  [[nodiscard]] QFLIP_HOST_DEVICE double scale(int j) const { return scales_[j]; }

  // Adds M⁻¹·gradient to `solution`, and returns unit²·gradientᵀ·M⁻¹·gradient. Destroys the gradient.
  template <class Team>
  QFLIP_KERNEL double add_solution(Team& team, double* gradient, double* solution, double unit) const {
    team.for_each(stride_, [&](int j) {
      gradient[j] = j < size_ ? gradient[j] * scales_[j] : 0.0;
      work_[j] = 0;
    });
    double sq_length = 0;
    for (int i = 0; i < size_; ++i) {
      const double along = team.dot(up_to(i), rows_[i], gradient);
      const double step = along / pivots_[i];
      sq_length += (along * unit) * (step * unit);
      team.add_multiple(up_to(i), work_, step, rows_[i]);
    }
    team.for_each(size_, [&](int j) { solution[j] += work_[j] * scales_[j]; });
    team.sync();
    return sq_length;
  }

 private:
  static QFLIP_HOST_DEVICE int up_to(int index) { return index / 8 * 8 + 8; }

  // Moves row k to the work area, leaving its part of L⁻¹, and eliminates it from the rest of its block.
  template <class Team>
  QFLIP_KERNEL bool take_pivot_row(Team& team, int k, int end) const {
    team.sync();
    const double pivot = rows_[k][k];
    if (!(pivot > 0)) return false;
    team.sync();
    double* whole = work_ + Int64{k % block} * stride_;
    team.for_each(stride_, [=, row = rows_[k]](int j) {
      const double value = j == k ? 1.0 : row[j];
      whole[j] = value;
      row[j] = j <= k ? value : 0.0;
    });
    if (team.leads()) pivots_[k] = pivot;
    team.sync();
    for (int i = k + 1; i < end; ++i) {
      team.for_each(stride_, [=, row = rows_[i], factor = -whole[i] / pivot](int j) {
        row[j] = multiply_add(factor, whole[j], j == k ? 0.0 : row[j]);
      });
    }
    return true;
  }

  // A later row needs only the columns that hold L⁻¹ so far, and those from its own diagonal on.
  template <class Team>
  QFLIP_KERNEL void eliminate_block(Team& team, int first) const {
    const int end = first + block;
    const Rows<double> pivot_rows{work_, stride_};
    std::array<double, block> inverses;
    for (int b = 0; b < block; ++b) inverses[b] = -1 / pivots_[first + b];
    team.sync();
    team.for_each(block * block, [=](int k) {
      if (k % block > k / block) pivot_rows[k / block][first + k % block] = 0;
    });
    team.for_each(size_ - end, [&](int i) {
      for (int j = first; j < end; ++j) rows_[end + i][j] = 0;
    });
    team.sync();
    for (int i = end; i < size_; ++i) {
      std::array<double, block> factors;
      for (int b = 0; b < block; ++b) factors[b] = pivot_rows[b][i] * inverses[b];
      const auto update = [&](int from, int to) {
        team.for_each((to - from) / block * block,
                      [=, row = rows_[i] + from, source = Rows<double>{work_ + from, stride_}](int j) {
                        double sum = row[j];
                        for (int b = 0; b < block; ++b) sum = multiply_add(factors[b], source[b][j], sum);
                        row[j] = sum;
                      });
      };
      update(0, end);
      update(i / block * block, stride_);
    }
  }

  Rows<double> rows_;
  double* scales_;
  double* pivots_;
  double* work_;
  int size_;
  int stride_;
};

}  // namespace qflip

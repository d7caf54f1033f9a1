// LSTD(λ) solves A·w = b, with A = diag(ridge) + Σ z·uᵀ, b = Σ z·cost and u = φ − γφ′. Both forms add these up. The
// recursive one also keeps A⁻¹ and w current by Sherman–Morrison, so that measuring it takes no factorisation.
// That recursion cancels digits whenever A⁻¹ shrinks, and never regains them. So before w is measured it is refined
// against A and b, and where that fails w and A⁻¹ are found afresh.
#pragma once

#include "kernels/learn/space_base.hpp"

namespace qflip {

template <Algorithm A>
inline constexpr bool rule_sums_equations = rule_has<A, Trait::least_squares> && !rule_has<A, Trait::batch>;

// The arrays that follow a learner's weights and trace. The last three are the recursive form's.
struct LeastSquaresArrays {
  double* right_side;    // b
  Rows<double> matrix;   // the columns of A
  double* column;        // scratch, such as A⁻¹z
  double* row;           // scratch, such as uᵀA⁻¹
  Rows<double> inverse;  // the rows of A⁻¹

  static Int64 storage(bool recursive, int size) { return Int64{size} * (recursive ? 2 * size + 3 : size + 1); }

  QFLIP_HOST_DEVICE LeastSquaresArrays(const LearnView& job, double* arrays)
      : right_side(arrays + job.layout.work),
        matrix{right_side + job.shape.size(), job.shape.size()},
        column(matrix[job.shape.size()]),
        row(column + job.shape.size()),
        inverse{row + job.shape.size(), job.shape.size()} {}
};

// Repeats w += A⁻¹(b − Aw). Returns whether each equation then holds to within the rounding of its own terms, which is
// all that a direct solution achieves (Oettli and Prager, 1964).
template <class Team>
QFLIP_KERNEL bool refine_solution(Team& team, int size, const LeastSquaresArrays& arrays, double* weights) {
  constexpr int most_rounds = 4;
  double* residual = arrays.column;
  double* magnitude = arrays.row;
  for (int round = 0;; ++round) {
    team.for_each(size, [&](int i) {
      residual[i] = arrays.right_side[i];
      magnitude[i] = std::abs(residual[i]);
    });
    for (int j = 0; j < size; ++j) {
      team.for_each(size, [=, weight = weights[j], column = arrays.matrix[j]](int i) {
        residual[i] -= weight * column[i];
        magnitude[i] += std::abs(weight * column[i]);
      });
    }
    const double unmet =
        team.sum(size, [=](int i) { return std::abs(residual[i]) <= 0x1p-50 * magnitude[i] ? 0.0 : 1.0; });
    if (unmet == 0 || round == most_rounds) return unmet == 0;
    team.sync();
    for (int i = 0; i < size; ++i) {
      const double correction = team.sum(size, [=, row = arrays.inverse[i]](int j) { return row[j] * residual[j]; });
      if (team.leads()) weights[i] += correction;
    }
    team.sync();
  }
}

// Gauss–Jordan elimination in place. It does not pivot: A is positive definite in the mean, and a poor inverse only
// fails the next refinement.
template <class Team>
QFLIP_KERNEL void invert_matrix(Team& team, int size, int padded_size, const LeastSquaresArrays& arrays) {
  for (int i = 0; i < size; ++i) {
    team.for_each(padded_size, [&](int j) { arrays.inverse[i][j] = j < size ? arrays.matrix[j][i] : 0.0; });
  }
  for (int k = 0; k < size; ++k) {
    team.sync();
    team.for_each(size, [&](int i) {
      arrays.column[i] = arrays.inverse[i][k];
      arrays.inverse[i][k] = i == k ? 1.0 : 0.0;
    });
    team.sync();
    double* pivot_row = arrays.inverse[k];
    team.for_each(size, [=, scale = 1 / arrays.column[k]](int j) { pivot_row[j] *= scale; });
    for (int i = 0; i < size; ++i) {
      const double factor = -arrays.column[i];
      if (i == k || factor == 0) continue;
      team.for_each(size, [=, row = arrays.inverse[i]](int j) { row[j] = multiply_add(factor, pivot_row[j], row[j]); });
    }
  }
}

// Its team always shares the work, even on sparse features.
template <Algorithm A, class Team, class Model>
class LeastSquaresSpace : public SpaceBase<A, Team, double> {
 public:
  QFLIP_KERNEL LeastSquaresSpace(Learner<Team>& learner, const Model& model)
      : SpaceBase<A, Team, double>(learner),
        model_(model),
        size_(learner.job.shape.size()),
        trace_(learner.arrays + learner.job.layout.trace),
        arrays_(learner.job, learner.arrays) {}

  QFLIP_KERNEL void extend_trace(Site site, double rho) {
    Team& team = learner_.team;
    if constexpr (Model::sparse) {
      team.sync();
      if (team.leads()) model_.for_each_feature(site.row, [&](int j, double x) { trace_[j] += x; });
      team.sync();
    } else {
      add(trace_, 1, model_.row_of(site.row));
    }
    if (rho != 1) scale_trace(rho);
  }

  // A += z·uᵀ and b += z·cost
  QFLIP_KERNEL void add_equation(const Step<LeastSquaresSpace>& step) {
    for_each_in_u(step, [&](int j, double u) { add(arrays_.matrix[j], u, trace_); });
    add(arrays_.right_side, step.cost, trace_);
  }

  QFLIP_KERNEL void update_inverse(const Step<LeastSquaresSpace>& step) const {
    Team& team = learner_.team;
    double* weights = learner_.arrays;
    double* gain = arrays_.column;
    double* left = arrays_.row;
    const double* trace = trace_;
    const int columns = learner_.job.features.columns;
    team.for_each(size_, [=](int j) { left[j] = 0; });
    double error = step.cost;
    team.sync();
    for_each_in_u(step, [&](int i, double u) {
      add(left, u, arrays_.inverse[i]);
      error -= u * weights[i];
    });
    const double scale = 1 / (1 + team.sum(size_, [=](int j) { return left[j] * trace[j]; }));
    for (int i = 0; i < columns; ++i) {
      double* row = arrays_.inverse[i];
      const double row_gain = scale * team.sum(size_, [=](int j) { return row[j] * trace[j]; });
      add(row, -row_gain, left);
      if (team.leads()) gain[i] = row_gain;
    }
    team.sync();
    team.for_each(columns, [=](int i) { weights[i] = multiply_add(error, gain[i], weights[i]); });
  }

  QFLIP_KERNEL void fade_trace() { scale_trace(learner_.job.rules.gamma * learner_.setting.lambda); }
  QFLIP_KERNEL void end_episode() { scale_trace(0); }

 private:
  using SpaceBase<A, Team, double>::learner_;

  template <class Visit>
  QFLIP_KERNEL void for_each_in_u(const Step<LeastSquaresSpace>& step, Visit visit) const {
    if (step.ends) return model_.for_each_feature(step.here.row, visit);
    model_.for_each_difference(step.here.row, step.next.row, step.discount, visit);
  }

  QFLIP_KERNEL void add(double* target, double factor, const double* source) const {
    learner_.team.for_each(size_, [=](int i) { target[i] = multiply_add(factor, source[i], target[i]); });
  }

  QFLIP_KERNEL void scale_trace(double factor) const {
    learner_.team.for_each(size_, [=, trace = trace_](int i) { trace[i] *= factor; });
  }

  Model model_;
  int size_;
  double* trace_;
  LeastSquaresArrays arrays_;
};

}  // namespace qflip

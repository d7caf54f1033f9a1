// LSTD(λ) solves A·w = b, with A = diag(ridge) + Σ z·uᵀ, b = Σ z·cost and u = φ − γφ′. The direct form adds these up;
// the recursive form keeps A⁻¹ and w current by Sherman–Morrison.
#pragma once

#include "kernels/learn/learner.hpp"

namespace qflip {

// The arrays that follow a learner's weights and trace.
struct LeastSquaresArrays {
  double* right_side;   // b, or A⁻¹z
  double* left_side;    // uᵀA⁻¹
  Rows<double> matrix;  // the columns of A, or the rows of A⁻¹

  static Int64 storage(int size) { return Int64{size} * (size + 2); }

  QFLIP_SHARED LeastSquaresArrays(const LearnView& job, double* arrays)
      : right_side(arrays + job.layout.work),
        left_side(right_side + job.shape.size()),
        matrix{left_side + job.shape.size(), job.shape.size()} {}
};

// Its team always shares the work, even on sparse features.
template <class Team, class Model>
class LeastSquaresTd {
 public:
  static constexpr bool reports_returns = false;

  QFLIP_KERNEL LeastSquaresTd(Learner<Team>& learner, const Model& model)
      : learner_(learner),
        model_(model),
        size_(learner.job.shape.size()),
        trace_(learner.arrays + learner.job.layout.trace),
        arrays_(learner.job, learner.arrays) {}

  [[nodiscard]] QFLIP_KERNEL int act(const RandomBlock& /*bits*/) const { return learner_.now.state; }

  template <class Random>
  QFLIP_KERNEL double learn(int state, Transition transition, Random& /*random*/) {
    Team& team = learner_.team;
    const LearnView& job = learner_.job;
    if constexpr (Model::sparse) {
      team.sync();
      if (team.leads()) model_.for_each_feature(state, [&](int j, double x) { trace_[j] += x; });
      team.sync();
    } else {
      add(trace_, 1, model_.row_of(state));
    }
    const auto for_each_in_u = [&](auto visit) {
      if (transition.next == job.world.states) return model_.for_each_feature(state, visit);
      model_.for_each_difference(state, transition.next, job.rules.gamma, visit);
    };
    double error = 0;
    if (job.algorithm == Algorithm::lstd) {
      for_each_in_u([&](int j, double u) { add(arrays_.matrix[j], u, trace_); });
      add(arrays_.right_side, transition.cost, trace_);
    } else {
      error = update_inverse(for_each_in_u, transition.cost);
    }
    scale_trace(job.rules.gamma * learner_.setting.lambda);
    return error;
  }

  QFLIP_KERNEL void end_episode() { scale_trace(0); }
  QFLIP_KERNEL void pause() {}

 private:
  QFLIP_KERNEL void add(double* target, double factor, const double* source) const {
    learner_.team.for_each(size_, [=](int i) { target[i] = multiply_add(factor, source[i], target[i]); });
  }

  QFLIP_KERNEL void scale_trace(double factor) const {
    learner_.team.for_each(size_, [=, trace = trace_](int i) { trace[i] *= factor; });
  }

  template <class ForEachInU>
  QFLIP_KERNEL double update_inverse(ForEachInU for_each_in_u, double cost) const {
    Team& team = learner_.team;
    double* weights = learner_.arrays;
    double* gain = arrays_.right_side;
    double* left = arrays_.left_side;
    const double* trace = trace_;
    const int columns = learner_.job.features.columns;
    team.for_each(size_, [=](int j) { left[j] = 0; });
    double error = cost;
    team.sync();
    for_each_in_u([&](int i, double u) {
      add(left, u, arrays_.matrix[i]);
      error -= u * weights[i];
    });
    const double scale = 1 / (1 + team.sum(size_, [=](int j) { return left[j] * trace[j]; }));
    for (int i = 0; i < columns; ++i) {
      double* row = arrays_.matrix[i];
      const double row_gain = scale * team.sum(size_, [=](int j) { return row[j] * trace[j]; });
      add(row, -row_gain, left);
      if (team.leads()) gain[i] = row_gain;
    }
    team.sync();
    add(weights, error, gain);
    return error;
  }

  Learner<Team>& learner_;
  Model model_;
  int size_;
  double* trace_;
  LeastSquaresArrays arrays_;
};

}  // namespace qflip

// The kernels that start a wave of learners, and that work out the weights that each reports.
#pragma once

#include "kernels/learn/least_squares_space.hpp"
#include "kernels/parallel/launch.hpp"

namespace qflip {

struct StartingPoint {
  const double* weights;  // null for zeros
  bool second_is_copy;
  bool sums_equations;
  bool keeps_inverse;
};

// The arrays must hold zeros.
template <class Backend>
void start_learners(Backend& backend, LearnView job, Wave wave, StartingPoint start) {
  backend.launch({wave.learners(), job.shape.size()}, [=] QFLIP_KERNEL(auto& team, int learner, int) {
    const Int64 agent = wave.agent_of(learner);
    double* arrays = job.arrays[learner];
    const int size = job.shape.size();
    if (job.rules.hidden > 0) {
      team.for_each(size, [&](int i) { arrays[i] = first_network_weight(job.rules, job.features.columns, agent, i); });
    } else if (start.weights != nullptr) {
      team.for_each(size, [&](int i) { arrays[i] = start.weights[i]; });
    }
    if (start.second_is_copy) team.for_each(size, [&](int i) { arrays[job.layout.second + i] = arrays[i]; });
    if (start.sums_equations) {
      const LeastSquaresArrays sums(job, arrays);
      team.for_each(job.features.columns, [&](int j) {
        sums.matrix[j][j] = job.ridge[j];
        if (start.keeps_inverse) sums.inverse[j][j] = 1 / job.ridge[j];
      });
    }
    if (!team.leads()) return;
    const RandomBlock bits = RandomStream(job.rules.seed, Purpose::experience, agent)[0];
    job.states[learner] = {.state = job.world.first_state(job.rules.iid, bits)};
  });
}

template <class Backend>
void average_with_second(Backend& backend, LearnView job, int learners, Rows<double> averages) {
  backend.launch({learners, job.shape.size()}, [=] QFLIP_KERNEL(auto& team, int learner, int) {
    const double* weights = job.arrays[learner];
    team.for_each(job.shape.size(),
                  [&](int i) { averages[learner][i] = (weights[i] + weights[job.layout.second + i]) / 2; });
  });
}

// w̄ = (w₁ + … + w_T)/T = w_T − (Σ t·Δwₜ)/T, with t counted from 0.
template <class Backend>
void average_weights(Backend& backend, LearnView job, int learners, Rows<double> averages) {
  backend.launch({learners, job.shape.size()}, [=] QFLIP_KERNEL(auto& team, int learner, int) {
    const double* weights = job.arrays[learner];
    const auto steps = static_cast<double>(larger<Int64>(1, job.states[learner].steps));
    team.for_each(job.shape.size(),
                  [&](int i) { averages[learner][i] = weights[i] - weights[job.layout.lag + i] / steps; });
  });
}

template <class Backend>
void copy_equations(Backend& backend, LearnView job, int learners, Rows<double> matrices, Rows<double> right_sides) {
  const int size = job.features.columns;
  backend.launch({learners, size}, [=] QFLIP_KERNEL(auto& team, int learner, int) {
    const LeastSquaresArrays sums(job, job.arrays[learner]);
    team.for_each(job.shape.size(), [&](int i) { right_sides[learner][i] = sums.right_side[i]; });
    for (Int64 j = 0; j < size; ++j) {
      team.for_each(size, [&](int i) { matrices[learner][j * size + i] = sums.matrix[j][i]; });
    }
  });
}

// Adds to `failures` the recursive learners whose A⁻¹ is no longer good enough.
template <class Backend>
void refine_solutions(Backend& backend, LearnView job, int learners, Uint64* failures) {
  backend.launch({learners, job.features.columns}, [=] QFLIP_KERNEL(auto& team, int learner, int) {
    double* arrays = job.arrays[learner];
    const bool solved = refine_solution(team, job.features.columns, LeastSquaresArrays(job, arrays), arrays);
    if (team.leads() && !solved) team.add(failures, 1);
  });
}

template <class Backend>
void invert_matrices(Backend& backend, LearnView job, int learners) {
  backend.launch({learners, job.features.columns}, [=] QFLIP_KERNEL(auto& team, int learner, int) {
    invert_matrix(team, job.features.columns, job.shape.size(), LeastSquaresArrays(job, job.arrays[learner]));
  });
}

}  // namespace qflip

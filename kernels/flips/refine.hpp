// The steps of conjugate gradients on min ‖Gw − q‖, preconditioned by a float32 Cholesky factor of M ≈ GᵀG.
// Residuals are float64, so M decides how fast the fit converges, and not what it converges to.
#pragma once

#include "kernels/parallel/basis_batch.hpp"
#include "kernels/parallel/launch.hpp"
#include "kernels/random/distributions.hpp"

namespace qflip {

struct Refinement {
  FitStatus* status;
  double* sq_distance;  // gᵀM⁻¹g ≈ ‖fit − exact projection‖²
  double* sq_fit;
  Uint64* counts;  // of the trials with each FitStatus
  Rows<double> residual;
  Rows<double> step;  // G·direction
  Rows<float> gradient;
  Rows<float> solved;  // M⁻¹·gradient
  Rows<double> direction;
};

template <class Backend>
void start_refinement(Backend& backend, BasisBatch basis, Refinement state, const int* factor_failed, Rows<double> q,
                      Rows<double> fit) {
  backend.launch({basis.problems, basis.rows}, [=] QFLIP_KERNEL(auto& team, int trial, int) {
    const int n = basis.rows;
    team.for_each(n, [&](int i) {
      fit[trial][i] = 0;
      state.residual[trial][i] = q[trial][i];
    });
    team.for_each(round_up(n, vector_padding) - n, [&](int i) { state.residual[trial][n + i] = 0; });
    team.for_each(basis.columns, [&](int j) { state.direction[trial][j] = 0; });
    if (team.leads()) {
      state.status[trial] = factor_failed[trial] != 0 ? FitStatus::needs_stable_solver : FitStatus::active;
      state.sq_distance[trial] = INFINITY;
      state.sq_fit[trial] = 0;
    }
  });
}

// Stops the trials that are within `tolerance` of their projection, and gives the others a new direction.
template <class Backend>
void choose_direction(Backend& backend, BasisBatch basis, Refinement state, const double* sq_norm, double tolerance,
                      bool last_chance) {
  backend.launch({basis.problems, basis.columns}, [=] QFLIP_KERNEL(auto& team, int trial, int) {
    FitStatus status = state.status[trial];
    if (status == FitStatus::active) {
      const float* gradient = state.gradient[trial];
      const float* solved = state.solved[trial];
      const double previous = state.sq_distance[trial];
      const double sq_distance = team.sum(basis.columns, [&](int j) { return double{gradient[j]} * solved[j]; });
      // The second bound is the rounding in Gᵀr, for a q that is all but orthogonal to the basis.
      const double allowed = larger(square(tolerance) * state.sq_fit[trial], square(4e-15) * sq_norm[trial]);
      if (sq_distance >= 0 && sq_distance <= allowed) {
        status = FitStatus::converged;
      } else if (last_chance || !(sq_distance > 0 && sq_distance < INFINITY)) {
        status = FitStatus::needs_stable_solver;
      } else {
        const double momentum = sq_distance / previous;
        double* direction = state.direction[trial];
        team.for_each(basis.columns, [&](int j) { direction[j] = solved[j] + momentum * direction[j]; });
      }
      if (team.leads()) {
        state.sq_distance[trial] = sq_distance;
        state.status[trial] = status;
      }
    }
    if (team.leads() && status != FitStatus::converged) team.add(state.counts + static_cast<int>(status), 1);
  });
}

// Moves each fit along its step to the point nearest q.
template <class Backend>
void advance_fit(Backend& backend, BasisBatch basis, Refinement state, Rows<double> q, Rows<double> fit) {
  backend.launch({basis.problems, basis.rows}, [=] QFLIP_KERNEL(auto& team, int trial, int) {
    if (state.status[trial] != FitStatus::active) return;
    const double* step = state.step[trial];
    const double* target = q[trial];
    double* residual = state.residual[trial];
    double* values = fit[trial];
    const double overlap = team.sum(basis.rows, [&](int i) { return step[i] * residual[i]; });
    const double length = overlap / team.sum(basis.rows, [&](int i) { return square(step[i]); });
    const double sq_fit = team.sum(basis.rows, [&](int i) {
      const double value = values[i] + length * step[i];
      values[i] = value;
      residual[i] = target[i] - value;
      return square(value);
    });
    if (team.leads()) state.sq_fit[trial] = sq_fit;
  });
}

// A singular G can pass through Cholesky on rounding noise. Inverse iteration from a random vector exposes it.
template <class Backend>
void start_singularity_probe(Backend& backend, BasisBatch basis, Refinement state) {
  backend.launch({basis.problems, basis.columns}, [=] QFLIP_KERNEL(auto& team, int trial, int) {
    const RandomStream stream(0, Purpose::singularity_probe, 0);
    team.for_each_random(stream, 0, round_up(basis.columns, random_tile), [&](Int64 j, const RandomBlock& bits) {
      state.gradient[trial][j] = uniform_float(bits[0]) - 0.5F;
    });
  });
}

// ‖x‖/‖M⁻¹x‖ is an upper bound on M's smallest eigenvalue, and falls toward it with each call.
template <class Backend>
void continue_singularity_probe(Backend& backend, BasisBatch basis, Refinement state, double smallest_trusted) {
  backend.launch({basis.problems, basis.columns}, [=] QFLIP_KERNEL(auto& team, int trial, int) {
    if (state.status[trial] != FitStatus::active) return;
    float* probe = state.gradient[trial];
    const float* solved = state.solved[trial];
    const double before = std::sqrt(team.sum(basis.columns, [&](int j) { return square<double>(probe[j]); }));
    const double after = std::sqrt(team.sum(basis.columns, [&](int j) { return square<double>(solved[j]); }));
    const auto scale = static_cast<float>(1 / after);
    team.for_each(basis.columns, [&](int j) { probe[j] = solved[j] * scale; });
    if (team.leads() && !(before / after > smallest_trusted)) state.status[trial] = FitStatus::needs_stable_solver;
  });
}

}  // namespace qflip

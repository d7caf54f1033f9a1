// The steps of conjugate gradients on min ‖Gw − q‖, preconditioned by a float32 Cholesky factor of M ≈ GᵀG.
// Residuals are float64, so M decides how fast the fit converges, and not what it converges to.
#pragma once

#include "kernels/flips/conditioning.hpp"
#include "kernels/parallel/basis_batch.hpp"
#include "kernels/parallel/launch.hpp"
#include "kernels/random/distributions.hpp"

namespace qflip {

struct FitProgress {
  double sq_fit = 0;
  double sq_distance = INFINITY;       // gᵀM⁻¹g ≈ ‖fit − exact projection‖², when the direction was chosen
  double sq_change = INFINITY;         // the same for the last correction, in either precision
  double sq_shrink = least_sq_shrink;  // the worst ratio of one sq_change to the one before

  QFLIP_HOST_DEVICE void note_change(double sq_size, double floor) {
    sq_shrink = larger(sq_shrink, sq_size / sq_change);
    sq_change = larger(sq_size, floor);
  }
};

// All by problem.
struct Refinement {
  FitProgress* progress;
  Uint64* counts;  // of the problems with each FitStatus
  Rows<double> residual;
  Rows<double> step;  // G·direction
  Rows<float> gradient;
  Rows<float> solved;   // M⁻¹·gradient
  Rows<float> weights;  // of the rounds in float32, and then of the last correction
  Rows<double> direction;

  // A float32 vector of N entries, which is never needed together with `step`.
  [[nodiscard]] QFLIP_HOST_DEVICE Rows<float> rough() const {
    return {reinterpret_cast<float*>(step.data), 2 * step.stride};
  }
};

// values ← q − values, with zeros in the padding.
template <class Backend, class Real>
void subtract_from_q(Backend& backend, CellBatch cells, Rows<double> q, bool from_zero, Rows<Real> values) {
  backend.launch({cells.problems(), cells.basis.rows}, [=] QFLIP_KERNEL(auto& team, int problem, int) {
    if (!cells.serves(problem)) return;
    const int n = cells.basis.rows;
    const double* target = q[cells.trial_of(problem)];
    Real* own = values[problem];
    team.for_each(n, [&](int i) { own[i] = static_cast<Real>(target[i]) - (from_zero ? 0 : own[i]); });
    team.for_each(round_up(n, vector_padding) - n, [&](int i) { own[n + i] = 0; });
  });
}

template <class Backend>
void start_refinement(Backend& backend, CellBatch cells, Refinement state, const int* factor_failed, Rows<double> q,
                      Rows<double> fit) {
  backend.launch({cells.problems(), cells.basis.rows}, [=] QFLIP_KERNEL(auto& team, int problem, int) {
    const int n = cells.basis.rows;
    const int trial = cells.trial_of(problem);
    team.for_each(n, [&](int i) {
      fit[problem][i] = 0;
      state.residual[problem][i] = q[trial][i];
    });
    team.for_each(round_up(n, vector_padding) - n, [&](int i) { state.residual[problem][n + i] = 0; });
    team.for_each(cells.basis.columns, [&](int j) { state.direction[problem][j] = state.weights[problem][j] = 0; });
    if (team.leads()) {
      cells.status[problem] = factor_failed[trial] != 0 ? FitStatus::needs_stable_solver : FitStatus::active;
      state.progress[problem] = {};
    }
  });
}

template <class Backend>
void share_gradient(Backend& backend, CellBatch cells, Rows<float> by_trial, Refinement state) {
  backend.launch({cells.problems(), cells.basis.columns}, [=] QFLIP_KERNEL(auto& team, int problem, int) {
    const float* shared = by_trial[cells.trial_of(problem)];
    team.for_each(cells.basis.columns, [&](int j) { state.gradient[problem][j] = shared[j]; });
  });
}

// gᵀM⁻¹g
template <class Team>
QFLIP_KERNEL double sq_correction(Team& team, const CellBatch& cells, const Refinement& state, int problem) {
  const float* gradient = state.gradient[problem];
  const float* solved = state.solved[problem];
  return team.sum(cells.columns_of(problem), [&](int j) { return double{gradient[j]} * solved[j]; });
}

// Adds M⁻¹g to the float32 weights, and makes them the direction.
template <class Backend>
void correct_weights(Backend& backend, CellBatch cells, Refinement state, bool first) {
  backend.launch({cells.problems(), cells.basis.columns}, [=] QFLIP_KERNEL(auto& team, int problem, int) {
    if (!cells.serves(problem)) return;
    const double sq_size = sq_correction(team, cells, state, problem);
    team.for_each(cells.columns_of(problem),
                  [&](int j) { state.direction[problem][j] = state.weights[problem][j] += state.solved[problem][j]; });
    if (!team.leads()) return;
    FitProgress& progress = state.progress[problem];
    if (first) progress.sq_fit = sq_size;
    progress.note_change(sq_size, float_sq_floor * progress.sq_fit);
  });
}

struct StoppingRule {
  double tolerance;
  bool predicts;  // may stop one correction short, where that correction will surely be enough
  bool last_chance;
};

// Stops the problems that are within the tolerance of their projection, and gives the others a new direction.
template <class Backend>
void choose_direction(Backend& backend, CellBatch cells, Refinement state, const double* sq_norm, StoppingRule rule) {
  backend.launch({cells.problems(), cells.basis.columns}, [=] QFLIP_KERNEL(auto& team, int problem, int) {
    FitStatus status = cells.status[problem];
    if (status == FitStatus::active) {
      const int d = cells.columns_of(problem);
      const float* solved = state.solved[problem];
      FitProgress progress = state.progress[problem];
      const double sq_distance = sq_correction(team, cells, state, problem);
      progress.note_change(sq_distance, 0);
      // The second bound is the rounding in Gᵀr, for a q that is all but orthogonal to the basis.
      const double allowed =
          larger(square(rule.tolerance) * progress.sq_fit, square(4e-15) * sq_norm[cells.trial_of(problem)]);
      if (sq_distance >= 0 && sq_distance <= allowed) {
        status = FitStatus::converged;
      } else if (rule.last_chance || !(sq_distance > 0 && sq_distance < INFINITY)) {
        status = FitStatus::needs_stable_solver;
      } else if (rule.predicts && progress.sq_shrink < 0.01 && sq_distance * progress.sq_shrink <= allowed) {
        status = FitStatus::finishing;
        team.for_each(d, [&](int j) { state.weights[problem][j] = solved[j]; });
      } else {
        const double momentum = sq_distance / progress.sq_distance;
        double* direction = state.direction[problem];
        team.for_each(d, [&](int j) { direction[j] = solved[j] + momentum * direction[j]; });
      }
      progress.sq_distance = sq_distance;
      if (team.leads()) {
        state.progress[problem] = progress;
        cells.status[problem] = status;
      }
    }
    if (team.leads() && status != FitStatus::converged) team.add(state.counts + static_cast<int>(status), 1);
  });
}

// Moves each fit along its step to the point nearest q.
template <class Backend>
void advance_fit(Backend& backend, CellBatch cells, Refinement state, Rows<double> q, Rows<double> fit) {
  backend.launch({cells.problems(), cells.basis.rows}, [=] QFLIP_KERNEL(auto& team, int problem, int) {
    if (!cells.serves(problem)) return;
    const int n = cells.basis.rows;
    const double* step = state.step[problem];
    const double* target = q[cells.trial_of(problem)];
    double* residual = state.residual[problem];
    double* values = fit[problem];
    const double overlap = team.sum(n, [&](int i) { return step[i] * residual[i]; });
    const double length = overlap / team.sum(n, [&](int i) { return square(step[i]); });
    const double sq_fit = team.sum(n, [&](int i) {
      const double value = values[i] + length * step[i];
      values[i] = value;
      residual[i] = target[i] - value;
      return square(value);
    });
    if (team.leads()) state.progress[problem].sq_fit = sq_fit;
  });
}

// Adds the last correction, which is so small that float32 holds it well enough.
template <class Backend>
void finish_fit(Backend& backend, CellBatch cells, Refinement state, Rows<double> fit) {
  backend.launch({cells.problems(), cells.basis.rows}, [=] QFLIP_KERNEL(auto& team, int problem, int) {
    if (cells.serves(problem))
      team.for_each(cells.basis.rows, [&](int i) { fit[problem][i] += state.rough()[problem][i]; });
  });
}

// A singular G can pass through Cholesky on rounding noise. Inverse iteration from a random vector exposes it.
template <class Backend>
void start_singularity_probe(Backend& backend, CellBatch cells, Refinement state) {
  backend.launch({cells.problems(), cells.basis.columns}, [=] QFLIP_KERNEL(auto& team, int problem, int) {
    const RandomStream stream(0, Purpose::singularity_probe, 0);
    team.for_each_random(stream, 0, round_up(cells.basis.columns, random_tile), [&](Int64 j, const RandomBlock& bits) {
      state.gradient[problem][j] = uniform_float(bits[0]) - 0.5F;
    });
  });
}

// ‖x‖/‖M⁻¹x‖ is an upper bound on M's smallest eigenvalue, and falls toward it with each call.
template <class Backend>
void continue_singularity_probe(Backend& backend, CellBatch cells, Refinement state, double smallest_trusted) {
  backend.launch({cells.problems(), cells.basis.columns}, [=] QFLIP_KERNEL(auto& team, int problem, int) {
    if (!cells.serves(problem)) return;
    const int d = cells.columns_of(problem);
    float* probe = state.gradient[problem];
    const float* solved = state.solved[problem];
    const double before = std::sqrt(team.sum(d, [&](int j) { return square<double>(probe[j]); }));
    const double after = std::sqrt(team.sum(d, [&](int j) { return square<double>(solved[j]); }));
    const auto scale = static_cast<float>(1 / after);
    team.for_each(d, [&](int j) { probe[j] = solved[j] * scale; });
    if (team.leads() && !(before / after > smallest_trusted)) cells.status[problem] = FitStatus::needs_stable_solver;
  });
}

}  // namespace qflip

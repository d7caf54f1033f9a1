// `--method lstsq`: draws bases, factors each once, and projects q on its first d columns for any d.
#pragma once

#include <array>
#include <optional>
#include <utility>

#include "kernels/flips/draw.hpp"
#include "kernels/flips/refine.hpp"
#include "kernels/flips/stable_fit.hpp"

namespace qflip {

// How far float32 can be trusted with a job's bases. Eigenvalues of GᵀG are in units of a column's variance × N.
class Conditioning {
 public:
  explicit Conditioning(const FlipJob& job) : n_(job.n), discrete_(job.model.discrete()), unit_(job.n) {
    const int widest = job.dimensions.back();
    if (job.model.basis == Basis::sparse) unit_ = larger(1.0, job.model.density * n_);
    noise_ = 1e-6 * larger(1.0, std::sqrt(widest) / 16);
    if (job.model.basis == Basis::uniform) {
      unit_ /= 12;
      noise_ *= 4 * std::sqrt(widest);  // every entry of GᵀG is large, so every entry carries rounding
    }
    shifted_ = !comfortable(widest);
  }

  // Added to the diagonal where rounding could otherwise break the factorisation.
  [[nodiscard]] float shift() const { return shifted_ ? static_cast<float>(noise_ * unit_) : 0.0F; }

  // The estimated distance to the projection is sharp only where M is close to GᵀG. Elsewhere, leave a margin.
  [[nodiscard]] double tolerance(int d) const { return comfortable(d) ? 2e-9 : 1e-12; }

  [[nodiscard]] double smallest_trusted_eigenvalue() const { return 50 * noise_ * unit_; }

 private:
  // The smallest eigenvalue is near (1 − √(d/N))² (Marchenko–Pastur), unless d is within a few of N.
  [[nodiscard]] bool comfortable(int d) const {
    return !discrete_ && n_ - d >= 8 && square(1 - std::sqrt(static_cast<double>(d) / n_)) > 100 * noise_;
  }

  int n_;
  bool discrete_;
  double unit_;
  double noise_;  // what float32 rounding does to an eigenvalue
  bool shifted_ = false;
};

template <class Backend>
class LeastSquares {
 public:
  LeastSquares(Backend& backend, Memory<Backend>& memory, const FlipJob& job, int capacity)
      : backend_(backend),
        model_(job.model),
        conditioning_(job),
        basis_{memory.template rows<float>(capacity, BasisBatch::storage(job.n, job.dimensions.back())), job.n,
               job.dimensions.back(), capacity},
        cholesky_(backend, memory, job.n, basis_.columns, capacity),
        factor_failed_(memory.template array<int>(capacity)),
        stable_slots_(divide_up(capacity, Backend::trials_per_stable_slot)),
        stable_workspaces_(memory.template rows<double>(stable_slots_, GramSchmidt::storage(job.n, basis_.columns))) {
    const int padded_n = round_up(job.n, vector_padding);
    const int padded_d = round_up(basis_.columns, vector_padding);
    state_ = {.status = memory.template array<FitStatus>(capacity),
              .sq_distance = memory.template array<double>(capacity),
              .sq_fit = memory.template array<double>(capacity),
              .counts = memory.template array<Uint64>(status_count),
              .residual = memory.template rows<double>(capacity, padded_n),
              .step = memory.template rows<double>(capacity, padded_n),
              .gradient = memory.template rows<float>(capacity, padded_d),
              .solved = memory.template rows<float>(capacity, padded_d),
              .direction = memory.template rows<double>(capacity, padded_d)};
    if (job.dimensions.size() > 1) first_gradient_ = memory.template rows<float>(capacity, padded_d);
    if constexpr (Backend::runs_on_host) {
      if (!model_.discrete() && Backend::SmallSolver::suits(job.n, basis_.columns))
        small_solver_.emplace(memory, job.n, basis_.columns, capacity);
    }
  }

  void prepare(TrialBatch batch) {
    basis_.problems = batch.trials;
    draw_basis(backend_, batch, model_, basis_);
    knows_first_gradient_ = false;
    if constexpr (Backend::runs_on_host) {
      if (small_solver_) return small_solver_->factor(basis_);
    }
    cholesky_.factor(basis_, conditioning_.shift(), factor_failed_);
  }

  void project(int d, Rows<double> q, const double* sq_norm, Rows<double> fit, TrialOutcome* outcomes) {
    BasisBatch basis = basis_;
    basis.columns = d;
    if (project_quickly(basis, q, sq_norm, fit))
      fit_stably(backend_, basis, state_.status, q, fit, stable_slots_, stable_workspaces_, outcomes);
  }

  [[nodiscard]] BasisBatch basis() const { return basis_; }

 private:
  static constexpr int status_count = 3;

  // Returns whether any trial needs the stable solver.
  bool project_quickly(BasisBatch basis, Rows<double> q, const double* sq_norm, Rows<double> fit) {
    if constexpr (Backend::runs_on_host) {
      if (small_solver_) return small_solver_->project(basis, q, fit, state_.status);
    }
    const int d = basis.columns;
    start_refinement(backend_, basis, state_, factor_failed_, q, fit);
    // Every cell starts from the leading part of the same Gᵀq.
    const bool shares_gradient = first_gradient_.data != nullptr;
    if (shares_gradient && !std::exchange(knows_first_gradient_, true))
      backend_.multiply_transposed(basis_, state_.status, state_.residual, first_gradient_);
    if (model_.discrete()) probe_for_singularity(basis);

    // A step costs 1/d of a stable solve, so a wide basis may take many before that is the cheaper way.
    const int most_steps = smaller(12 + d / 4, 300);
    std::array<Uint64, status_count> counts{};
    for (int steps = 0;; ++steps) {
      Refinement now = state_;
      if (steps == 0 && shares_gradient) {
        now.gradient = first_gradient_;
      } else {
        backend_.multiply_transposed(basis, now.status, now.residual, now.gradient);
      }
      cholesky_.solve(basis, now.status, now.gradient, now.solved);
      backend_.zero(now.counts, status_count);
      choose_direction(backend_, basis, now, sq_norm, conditioning_.tolerance(d), steps == most_steps);
      backend_.download(now.counts, status_count, counts.data());
      if (counts[static_cast<int>(FitStatus::active)] == 0) break;
      backend_.multiply(basis, now.status, now.direction, now.step);
      advance_fit(backend_, basis, now, q, fit);
    }
    return counts[static_cast<int>(FitStatus::needs_stable_solver)] > 0;
  }

  void probe_for_singularity(BasisBatch basis) {
    start_singularity_probe(backend_, basis, state_);
    for (int round = 0; round < 3; ++round) {
      cholesky_.solve(basis, state_.status, state_.gradient, state_.solved);
      continue_singularity_probe(backend_, basis, state_, conditioning_.smallest_trusted_eigenvalue());
    }
  }

  Backend& backend_;
  FlipModel model_;
  Conditioning conditioning_;
  BasisBatch basis_;
  typename Backend::Cholesky cholesky_;
  int* factor_failed_;
  int stable_slots_;
  Rows<double> stable_workspaces_;
  Refinement state_{};
  Rows<float> first_gradient_;
  bool knows_first_gradient_ = false;
  std::optional<typename Backend::SmallSolver> small_solver_;
};

}  // namespace qflip

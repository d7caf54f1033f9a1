// Factors each basis once, and projects q on its first d columns for any d, a group of cells at a time.
#pragma once

#include <array>

#include "kernels/flips/conditioning.hpp"
#include "kernels/flips/drawn_bases.hpp"
#include "kernels/flips/inner_product.hpp"
#include "kernels/flips/refine.hpp"

namespace qflip {

struct Strategy {
  int most_cells = 1;  // in a group

  // Where the bases are comfortable, this many corrections come first in float32, and the last is in float32 too.
  bool mixes_precision = false;
  int float_rounds = 0;

  TensorCores tensor_cores = TensorCores::unused;
};

template <class Backend, class Cholesky = typename Backend::Cholesky, class Products = typename Backend::Products>
class LeastSquares final : public Fitter {
 public:
  // A group's vectors take no more memory than its basis.
  LeastSquares(const FlipSetup<Backend>& setup, Strategy strategy)
      : backend_(setup.backend),
        job_(setup.job),
        strategy_(strategy),
        group_size_(std::clamp(widest() / 8, 1, smaller(strategy.most_cells, cells()))),
        conditioning_(job_),
        bases_(setup, group_size_, Cholesky::column_padding),
        cholesky_(backend_, setup.memory, {widest(), setup.capacity, group_size_, strategy.tensor_cores}),
        norms_(setup),
        factor_failed_(setup.memory.template array<int>(setup.capacity)) {
    Memory<Backend>& memory = setup.memory;
    const Int64 problems = Int64{setup.capacity} * group_size_;
    const int padded_n = round_up(job_.n, vector_padding);
    const int padded_d = round_up(widest(), vector_padding);
    first_gradient_ = memory.template rows<float>(setup.capacity, padded_d);
    state_ = Refinement{.progress = memory.template array<FitProgress>(problems),
                        .counts = memory.template array<Uint64>(fit_status_count),
                        .residual = memory.template rows<double>(problems, padded_n),
                        .step = memory.template rows<double>(problems, padded_n),
                        .gradient = memory.template rows<float>(problems, padded_d),
                        .solved = memory.template rows<float>(problems, padded_d),
                        .weights = memory.template rows<float>(problems, padded_d),
                        .direction = memory.template rows<double>(problems, padded_d)};
  }

  [[nodiscard]] int group_size() const override { return group_size_; }
  std::vector<float> download_basis(int trial) override { return bases_.download(trial); }

  // Every cell starts from the leading part of the same Gᵀq.
  void prepare(TrialBatch batch, Rows<double> q) override {
    const BasisBatch basis = bases_.draw(batch);
    const CellBatch whole = bases_.cells({cells() - 1, 1});
    norms_.measure(batch, q);
    backend_.zero(whole.status, batch.trials);
    const auto find_gradient = [&](auto residual) {
      subtract_from_q(backend_, whole, q, /*from_zero=*/true, residual);
      Products::multiply_transposed(backend_, whole, residual, first_gradient_);
    };
    mixes(widest()) ? find_gradient(state_.rough()) : find_gradient(state_.residual);
    cholesky_.factor(basis, conditioning_.shift(), factor_failed_);
  }

  void project(TrialBatch /*batch*/, CellGroup group, Rows<double> q, Rows<double> fits,
               Rows<TrialOutcome> outcomes) override {
    const CellBatch cells = bases_.cells(group);
    const int d = cells.basis.columns;
    start_refinement(backend_, cells, state_, factor_failed_, q, fits);
    if (job_.model.discrete()) probe_for_singularity(cells);
    share_gradient(backend_, cells, first_gradient_, state_);
    const bool has_direction = mixes(d) && strategy_.float_rounds > 0;
    if (has_direction) refine_in_float(cells, q);

    // A step costs 1/d of a stable solve, so a wide basis may take many before that is the cheaper way.
    const int most_steps = smaller(12 + d / 4, 300);
    std::array<Uint64, fit_status_count> counts{};
    const auto any = [&](FitStatus status) { return counts[static_cast<int>(status)] > 0; };
    for (int steps = 0;; ++steps) {
      if (steps > 0 || !has_direction) {
        cholesky_.solve(cells, state_.gradient, state_.solved);
        backend_.zero(state_.counts, fit_status_count);
        choose_direction(backend_, cells, state_, norms_.squared,
                         {conditioning_.tolerance(d), mixes(d) && steps > 0, steps == most_steps});
        backend_.download(state_.counts, fit_status_count, counts.data());
        if (!any(FitStatus::active)) break;
      }
      Products::multiply(backend_, cells, state_.direction, state_.step);
      advance_fit(backend_, cells, state_, q, fits);
      Products::multiply_transposed(backend_, cells, state_.residual, state_.gradient);
    }
    if (any(FitStatus::finishing)) {
      CellBatch finishing = cells;
      finishing.served = FitStatus::finishing;
      Products::multiply(backend_, finishing, state_.weights, state_.rough());
      finish_fit(backend_, finishing, state_, fits);
    }
    if (any(FitStatus::needs_stable_solver)) bases_.fit_stably(group, q, fits, outcomes);
  }

 private:
  [[nodiscard]] int widest() const { return job_.dimensions.back(); }
  [[nodiscard]] int cells() const { return static_cast<int>(job_.dimensions.size()); }
  [[nodiscard]] bool mixes(int d) const { return strategy_.mixes_precision && conditioning_.comfortable(d); }

  // w ← w + M⁻¹Gᵀ(q − G·w). The result is the first direction in float64.
  void refine_in_float(CellBatch cells, Rows<double> q) {
    for (int round = 0; round <= strategy_.float_rounds; ++round) {
      if (round > 0) {
        Products::multiply(backend_, cells, state_.weights, state_.rough());
        subtract_from_q(backend_, cells, q, /*from_zero=*/false, state_.rough());
        Products::multiply_transposed(backend_, cells, state_.rough(), state_.gradient);
      }
      cholesky_.solve(cells, state_.gradient, state_.solved);
      correct_weights(backend_, cells, state_, round == 0);
    }
  }

  void probe_for_singularity(CellBatch cells) {
    start_singularity_probe(backend_, cells, state_);
    for (int round = 0; round < 3; ++round) {
      cholesky_.solve(cells, state_.gradient, state_.solved);
      continue_singularity_probe(backend_, cells, state_, conditioning_.smallest_trusted_eigenvalue());
    }
  }

  Backend& backend_;
  const FlipJob& job_;
  Strategy strategy_;
  int group_size_;
  Conditioning conditioning_;
  DrawnBases<Backend> bases_;
  Cholesky cholesky_;
  Norms<Backend> norms_;
  int* factor_failed_;
  Rows<float> first_gradient_;
  Refinement state_{};
};

}  // namespace qflip

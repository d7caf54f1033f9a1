// A batch of random bases in memory, with the stable solver for those that a faster one gives up on.
#pragma once

#include "kernels/flips/draw.hpp"
#include "kernels/flips/stable_fit.hpp"
#include "kernels/flips/trials.hpp"

namespace qflip {

template <class Backend>
class DrawnBases {
 public:
  // Room is kept for a multiple of `column_padding` columns.
  DrawnBases(const FlipSetup<Backend>& setup, int group_size, int column_padding = 1)
      : backend_(setup.backend),
        job_(setup.job),
        basis_{setup.memory.template rows<float>(setup.capacity,
                                                 BasisBatch::storage(job_.n, round_up(widest(), column_padding))),
               job_.n, widest(), setup.capacity},
        dimensions_(setup.memory.copy_of(backend_, job_.dimensions)),
        status_(setup.memory.template array<FitStatus>(Int64{setup.capacity} * group_size)),
        slots_(divide_up(setup.capacity, Backend::trials_per_stable_slot)),
        workspaces_(setup.memory.template rows<double>(slots_, GramSchmidt::storage(job_.n, widest()))) {}

  BasisBatch draw(TrialBatch batch) {
    basis_.problems = batch.trials;
    draw_basis(backend_, batch, job_.model, basis_);
    return basis_;
  }

  [[nodiscard]] CellBatch cells(CellGroup group) const {
    BasisBatch basis = basis_;
    basis.columns = job_.dimensions[group.first + group.count - 1];
    return {basis, group.count, dimensions_ + group.first, status_};
  }

  // Refits the problems whose status asks for it.
  void fit_stably(CellGroup group, Rows<double> q, Rows<double> fits, Rows<TrialOutcome> outcomes) {
    qflip::fit_stably(backend_, cells(group), q, fits, slots_, workspaces_, outcomes);
  }

  std::vector<float> download(int trial) {
    const std::vector<float> stored = to_host(backend_, basis_.entries[trial], basis_.entries.stride);
    std::vector<float> packed;
    for (Int64 j = 0; j < basis_.columns; ++j) {
      const auto column = stored.begin() + j * basis_.column_stride();
      packed.insert(packed.end(), column, column + basis_.rows);
    }
    return packed;
  }

 private:
  [[nodiscard]] int widest() const { return job_.dimensions.back(); }

  Backend& backend_;
  const FlipJob& job_;
  BasisBatch basis_;
  const int* dimensions_;
  FitStatus* status_;
  int slots_;
  Rows<double> workspaces_;
};

}  // namespace qflip

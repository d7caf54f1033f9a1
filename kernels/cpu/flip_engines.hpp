// The CPU's fast engines for flips.
#pragma once

#include "kernels/cpu/cell_tiles.hpp"
#include "kernels/cpu/gram.hpp"
#include "kernels/cpu/lane_solver.hpp"
#include "kernels/flips/engines.hpp"

namespace qflip::cpu {

template <class Backend>
class LaneFitter final : public Fitter {
 public:
  explicit LaneFitter(const FlipSetup<Backend>& setup)
      : bases_(setup, 1), solver_(setup.memory, setup.job.n, setup.job.dimensions.back(), setup.capacity) {}

  void prepare(TrialBatch batch, Rows<double> /*q*/) override { solver_.factor(bases_.draw(batch)); }
  std::vector<float> download_basis(int trial) override { return bases_.download(trial); }

  void project(TrialBatch /*batch*/, CellGroup group, Rows<double> q, Rows<double> fits,
               Rows<TrialOutcome> outcomes) override {
    const CellBatch cells = bases_.cells(group);
    if (solver_.project(cells.basis, q, fits, cells.status)) bases_.fit_stably(group, q, fits, outcomes);
  }

 private:
  DrawnBases<Backend> bases_;
  LaneSolver solver_;
};

template <class Backend>
std::unique_ptr<Trials> counted_in_lanes(const FlipSetup<Backend>& setup, std::unique_ptr<Fitter> fitter) {
  return std::make_unique<SolvedTrials<Backend>>(
      setup, std::move(fitter), std::make_unique<SortingCounter<Backend>>(setup, count_pairs_in_lanes));
}

// Small problems, a trial to each SIMD lane.
template <class Backend>
FlipEngineType lanes_engine(Backend& backend) {
  const auto suits = [](const FlipJob& job) {
    if (!job.solves()) return !sorts_q(job.n);
    return !job.model.discrete() && LaneSolver::suits(job.n, job.dimensions.back());
  };
  return flip_engine(backend, {"lanes", suits}, [](const FlipSetup<Backend>& setup) -> std::unique_ptr<Trials> {
    if (!setup.job.solves()) return std::make_unique<SampledTrials<Backend>>(setup, count_pairs_in_lanes);
    return counted_in_lanes(setup, std::make_unique<LaneFitter<Backend>>(setup));
  });
}

// Several cells for each reading of the basis, and mostly in float32.
template <class Backend>
FlipEngineType grid_engine(Backend& backend) {
  return flip_engine(backend, {"grid", &FlipJob::solves}, [](const FlipSetup<Backend>& setup) {
    const Strategy strategy{.most_cells = cells_per_tile,
                            .mixes_precision = true,
                            .float_rounds = rounds_gram(setup.job.dimensions.back()) ? 1 : 0};
    return counted_in_lanes(setup, std::make_unique<LeastSquares<Backend>>(setup, strategy));
  });
}

}  // namespace qflip::cpu

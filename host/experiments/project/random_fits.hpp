// Puts a random feature family and some tables into the engine's terms, and its fits back into the MDP's.
#pragma once

#include "host/experiments/project/damage.hpp"
#include "host/experiments/project/midpoint_table.hpp"
#include "host/experiments/project/svd_fit.hpp"
#include "host/model/features/space.hpp"

namespace qflip {

// Refers to the MDP and the tables. Trial t has the feature set that make_features gives for draw t.
class RandomFits {
 public:
  RandomFits(const Mdp& mdp, const std::vector<QTable>& tables, const FeatureSpec& spec, Uint64 seed,
             double regret_threshold);

  // Spends some milliseconds, so that each fit on a track takes less.
  void tabulate();

  [[nodiscard]] const FitJob& job() const { return job_; }

  // Of a trial that the engine solved, in a batch that has its fits.
  [[nodiscard]] Fit fit_of(const FitBatch& batch, int index) const;

  // By the SVD.
  [[nodiscard]] Fit reference(Int64 trial) const;

  // Does what the engine left undone of a trial that it solved.
  [[nodiscard]] Damage damage_of(const FitBatch& batch, int index, const DamageMeter& meter) const;

 private:
  void place_gaussians();
  void lay_out_tables();

  const Mdp& mdp_;
  const std::vector<QTable>& tables_;
  FeatureSpec spec_;
  Space space_;
  TrackAxes axes_{};
  FitJob job_;
};

}  // namespace qflip

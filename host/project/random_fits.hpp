// Puts a random feature family and some tables into the engine's terms, and its fits back into the MDP's.
#pragma once

#include "host/features/space.hpp"
#include "host/project/midpoint_table.hpp"
#include "host/project/svd_fit.hpp"

namespace qflip {

// Refers to the MDP and the tables. Trial t has the feature set that make_features gives for draw t.
class RandomFits {
 public:
  RandomFits(const Mdp& mdp, const std::vector<QTable>& tables, const FeatureSpec& spec, Uint64 seed);

  // Spends some milliseconds, so that each fit on a track takes less.
  void tabulate();

  [[nodiscard]] const FitJob& job() const { return job_; }
  [[nodiscard]] FitBatch run(FitEngine& engine, Int64 first_trial, int trials) const;

  // Trial `first_trial + index` of a batch; by the SVD, if the engine could not solve it.
  [[nodiscard]] Fit fit_of(const FitBatch& batch, Int64 first_trial, int index) const;
  [[nodiscard]] Fit reference(Int64 trial) const;

 private:
  void place_gaussians();

  const Mdp& mdp_;
  const std::vector<QTable>& tables_;
  FeatureSpec spec_;
  Space space_;
  TrackAxes axes_{};
  int copies_ = 1;
  FitJob job_;
};

}  // namespace qflip

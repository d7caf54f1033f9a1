// E₂ (Sabes's Eq. 7) as a function of the weights, computed the obvious way.
#pragma once

#include <span>

#include "host/model/mdp/mdp.hpp"
#include "kernels/feature_table.hpp"
#include "kernels/landscape/job.hpp"

namespace qflip {

inline constexpr int most_landscape_features = 500;

// Throws an InputError past that.
void require_few_features(double count);

// Refers to the MDP. Weights are for costs, and there is one for each feature of each copy.
class ErrorSurface {
 public:
  ErrorSurface(const Mdp& mdp, FeatureTable features, Uint64 seed);

  [[nodiscard]] const Mdp& mdp() const { return mdp_; }
  [[nodiscard]] int size() const { return features_.blocks() * features_.columns; }
  [[nodiscard]] std::vector<double> q_values(std::span<const double> weights) const;
  [[nodiscard]] double error(std::span<const double> weights) const;

  // The engine works on features of unit length, so that their units cannot change a descent.
  [[nodiscard]] const LandscapeJob& job() const { return job_; }
  [[nodiscard]] std::vector<double> from_engine(std::span<const double> scaled) const;

 private:
  void add_features();
  void add_links();

  const Mdp& mdp_;
  FeatureTable features_;
  std::vector<double> lengths_;
  LandscapeJob job_;
};

}  // namespace qflip

// Fits tables with one feature family, many times over, and sums up the damage.
#pragma once

#include "host/experiments/project/damage.hpp"
#include "host/runs/forecast.hpp"
#include "host/statistics.hpp"

namespace qflip {

struct ProjectSettings {
  Int64 trials = 1000;  // for a random family; any other has one for each table
  double regret_threshold = 0.3;
  Uint64 seed = 0;
  bool by_svd = false;                                // leave the engine out, as an independent check of it
  std::shared_ptr<const FeatureTable> file_features;  // if they have been read already
};

struct ProjectResult {
  FeatureSpec spec;
  Int64 d = 0;
  Int64 trials = 0;
  int rank_min = INT32_MAX;
  std::array<Estimate, measure_count> estimates;  // with several tables, the errors are between tables
  Estimate regret;
  double policy_value_median = 0;
  Fit only_fit;  // if there was one trial

  const Estimate& operator[](Measure measure) const { return estimates[static_cast<int>(measure)]; }
};

// Throws an InputError if the family is bad. Cheap enough to call before the tables are known.
void check_features(const Mdp& mdp, const FeatureSpec& spec);

// Trial t fits table t % tables.size(). If it is cut short, a family has fewer trials, or none.
// The progress bar must expect each family's project_cost.
std::vector<ProjectResult> project(const Mdp& mdp, const std::vector<QTable>& tables,
                                   const std::vector<FeatureSpec>& specs, const ProjectSettings& settings,
                                   const Executor& executor);

inline ProjectResult project(const Mdp& mdp, const std::vector<QTable>& tables, const FeatureSpec& spec,
                             const ProjectSettings& settings, const Executor& executor) {
  return project(mdp, tables, std::vector{spec}, settings, executor).front();
}

Forecast forecast_project(const Mdp& mdp, const std::vector<QTable>& tables, const std::vector<FeatureSpec>& specs,
                          const ProjectSettings& settings, const Executor& executor);

double project_cost(const Mdp& mdp, Int64 tables, const FeatureSpec& spec, const ProjectSettings& settings);

}  // namespace qflip

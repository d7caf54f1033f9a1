#pragma once

#include "host/experiments/learn/outputs.hpp"
#include "tests/support/fixtures.hpp"
#include "tests/support/mdps.hpp"

namespace qflip::testing {

// A finished run of learners on the CPU.
struct Outcome {
  LearnProblem problem;
  std::vector<SettingResult> results;

  Outcome(const Mdp& mdp, const std::string& features, LearnSettings settings, int threads = 2)
      : problem(mdp, (settings.features = parse_feature_spec(features), settings)),
        results(Learning(problem, cpu_executor(threads)).run()) {}

  [[nodiscard]] std::vector<double> weights(int setting = 0) const {
    std::vector<double> means;
    for (const RunningVariance& weight : results[setting].weights) means.push_back(problem.mdp.shown(weight.mean));
    means.resize(problem.job.features.columns);
    return means;
  }

  [[nodiscard]] const PointTally& last(int setting = 0) const { return results[setting].points.back(); }
};

}  // namespace qflip::testing

// When `--precision mixed` is taken up.
#pragma once

#include <algorithm>

#include "kernels/learn/rules/all.hpp"

namespace qflip {

// Float32 cannot hold values or steps of an extreme size, nor tell a discount or a shrinking factor from 1 if they are
// close.
inline bool suits_floats(const LearnJob& job) {
  const auto is_moderate = [](double x) { return x >= 1e-12 && x <= 1e18; };
  const auto has_moderate_step = [&](const LearnerSetting& setting) { return is_moderate(setting.alpha); };
  bool shrinks = false;
  with_rule(job.algorithm, [&]<Algorithm A>(AlgorithmConstant<A>) { shrinks = Rule<A>::shrinks_second; });
  return !shrinks && (job.rules.gamma <= 0.999 || job.rules.gamma == 1) && is_moderate(job.divergence_limit) &&
         (!job.rules.boltzmann || is_moderate(smaller(job.rules.start_temperature, job.rules.end_temperature))) &&
         std::all_of(job.settings.begin(), job.settings.end(), has_moderate_step);
}

inline bool may_use_floats(const LearnJob& job) { return job.rules.precision == Precision::mixed && suits_floats(job); }

}  // namespace qflip

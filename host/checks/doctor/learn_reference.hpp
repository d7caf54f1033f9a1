// One learner, run the slow and obvious way: dense vectors, stored episodes, and the textbook's update rules.
#pragma once

#include "kernels/learn/job.hpp"

namespace qflip {

struct ReferenceLearner {
  std::vector<double> weights;  // as the engine lays them out
  double rmse;
};

// At the job's last point.
ReferenceLearner reference_learner(const LearnJob& job, int setting, Int64 agent);

}  // namespace qflip

// The distinct local minima that descents from random starts reach.
#pragma once

#include "host/experiments/landscape/surface.hpp"
#include "host/input/text.hpp"
#include "host/model/exact/policy.hpp"
#include "host/runs/scheduler.hpp"

namespace qflip {

inline constexpr Range landscape_starts{1, 1e6, true};

struct LocalMinimum {
  double error;
  Int64 starts;
  double policy_value;
  std::vector<double> weights;
};

struct Landscape {
  Int64 starts = 0;
  Int64 unconverged = 0;
  std::vector<LocalMinimum> minima;  // the deepest first
};

Landscape find_minima(const ErrorSurface& surface, Int64 starts, const Executor& executor);

// Roughly nanoseconds on one core.
inline double descent_cost(const LandscapeJob& job) { return 1000.0 * job.pairs * (job.columns + 8); }

}  // namespace qflip

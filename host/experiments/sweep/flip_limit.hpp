// The flip rate as N → ∞ with d/N fixed. docs/sweep.md derives it.
#pragma once

#include <optional>

#include "kernels/flips/job.hpp"

namespace qflip {

// Empty for a given q, which has no limit.
std::optional<double> flip_limit(const FlipModel& model, double ratio);

// Among the pairs whose smaller value is between `low` and `high` times the larger.
std::optional<double> flip_limit_in_bin(const FlipModel& model, double ratio, double low, double high);

}  // namespace qflip

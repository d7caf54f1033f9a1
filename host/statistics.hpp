#pragma once

#include <optional>

#include "kernels/tally.hpp"

namespace qflip {

// A single observation has no spread.
struct Estimate {
  double mean = 0;
  std::optional<double> sd;
  std::optional<double> se;
};

std::optional<double> standard_error(const RunningVariance& spread);

// Of `count` observations, each a whole number of `unit`s.
Estimate estimate_mean(const Moments& moments, Int64 count, double unit);

// Of Σpart/Σwhole over `count` independent observations, where rest = whole − part, by the delta method.
// Empty if every whole is zero.
std::optional<Estimate> estimate_ratio(const Moments& part, const Moments& rest, const Moments& whole, Int64 count);

}  // namespace qflip

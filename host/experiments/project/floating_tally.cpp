#include "host/experiments/project/floating_tally.hpp"

namespace qflip {

void FloatingTally::add(double value) {
  constexpr int below_all = -2000;
  int exponent = 0;
  const Uint128 units = to_share_units(std::frexp(value, &exponent));
  by_exponent_[value == 0 ? below_all : exponent] += {{units, units * units}, 1};
}

FloatingTally& FloatingTally::operator+=(const FloatingTally& other) {
  for (const auto& [exponent, mantissas] : other.by_exponent_) by_exponent_[exponent] += mantissas;
  return *this;
}

// In units of the largest power of two, so that no square overflows.
Estimate FloatingTally::estimate() const {
  const int top = by_exponent_.rbegin()->first;
  RunningVariance all;
  for (const auto& [exponent, mantissas] : by_exponent_) {
    const auto count = static_cast<double>(mantissas.count);
    const Estimate own =
        estimate_mean(mantissas.moments, static_cast<Int64>(count), std::ldexp(share_unit, exponent - top));
    all += {count, own.mean, square(own.sd.value_or(0)) * (count - 1)};
  }
  const std::optional<double> se = standard_error(all);
  return {.mean = std::ldexp(all.mean, top), .se = se ? std::optional(std::ldexp(*se, top)) : std::nullopt};
}

}  // namespace qflip

// Tallies are integers where they can be, so that their sums do not depend on how trials were batched or in what order
// they finished.
#pragma once

#include "kernels/portable.hpp"

namespace qflip {

// A share in [0, 1] is tallied in units of 2⁻⁴⁸, which leaves room for 2³² squares in 128 bits.
inline constexpr double share_unit = 0x1p-48;

QFLIP_HOST_DEVICE Uint64 to_share_units(double share) { return static_cast<Uint64>(std::llrint(share / share_unit)); }

struct Moments {
  Uint128 sum = 0;
  Uint128 squares = 0;

  QFLIP_HOST_DEVICE Moments& operator+=(const Moments& other) {
    sum += other.sum;
    squares += other.squares;
    return *this;
  }

  bool operator==(const Moments&) const = default;
  void transfer(auto& archive) { archive("sum", sum)("squares", squares); }
};

// For quantities of unknown size, which cannot be integers. These must be merged in a fixed order.
struct RunningVariance {
  double count = 0;
  double mean = 0;
  double sq_deviations = 0;

  // Chan, Golub and LeVeque (1979).
  RunningVariance& operator+=(const RunningVariance& other) {
    if (other.count == 0) return *this;
    const double shift = other.mean - mean;
    const double share = other.count / (count + other.count);
    sq_deviations += other.sq_deviations + shift * shift * count * share;
    mean += shift * share;
    count += other.count;
    return *this;
  }

  void transfer(auto& archive) { archive("count", count)("mean", mean)("sq_deviations", sq_deviations); }
};

// Of those of value(0) … value(count − 1) that are not NaN.
template <class Team, class Value>
QFLIP_KERNEL RunningVariance spread_of(Team& team, int count, Value value) {
  const auto total = [&](auto term) {
    return team.sum(count, [&](int i) {
      const double x = value(i);
      return std::isnan(x) ? 0.0 : term(x);
    });
  };
  const double present = total([](double) { return 1.0; });
  const double mean = present == 0 ? 0.0 : total([](double x) { return x; }) / present;
  return {present, mean, total([mean](double x) { return square(x - mean); })};
}

// Adds value(0) … value(count − 1) to `moments`.
template <class Team, class Value>
QFLIP_KERNEL void tally(Team& team, int count, Moments& moments, Value value) {
  const Moments added = team.sum(count, [&](int i) {
    const Uint128 wide = value(i);
    return Moments{wide, wide * wide};
  });
  if (team.leads()) moments += added;
}

}  // namespace qflip

// From random bits to random numbers.
#pragma once

#include "kernels/random/elementary.hpp"
#include "kernels/random/philox.hpp"

namespace qflip {

// In (0, 1), on 2⁵² midpoints.
QFLIP_HOST_DEVICE double uniform_double(Uint32 high, Uint32 low) {
  const Uint64 fraction = (Uint64{high} << 32 | low) >> 12;
  return std::bit_cast<double>(fraction | 0x3FF0000000000000U) - (1 - 0x1p-53);
}

// In (0, 1), on 2²³ midpoints.
QFLIP_HOST_DEVICE float uniform_float(Uint32 word) {
  return std::bit_cast<float>(word >> 9 | 0x3F800000U) - (1 - 0x1p-24F);
}

// Box–Muller. `turn` in [−1, 1] spans a quarter circle, and the two low bits of `quadrant` say which.
template <class Real>
QFLIP_HOST_DEVICE std::array<Real, 2> box_muller(Real uniform, Real turn, Uint32 quadrant) {
  constexpr Real eighth_turn = std::numbers::pi_v<Real> / 4;
  const Real length = std::sqrt(-2 * portable_log(uniform));
  const Real radius = (quadrant & 1U) != 0 ? -length : length;
  const Real x = radius * small_cos(turn * eighth_turn);
  const Real y = radius * small_sin(turn * eighth_turn);
  const bool swap = (quadrant & 2U) != 0;
  return {swap ? y : x, swap ? x : y};
}

// The radius uses 31 bits, so the tails reach 6.5σ.
QFLIP_HOST_DEVICE std::array<float, 2> normal_floats(Uint32 radial, Uint32 angular) {
  const float uniform = static_cast<float>(static_cast<int>(radial >> 1 | 1U)) * 0x1.fffffep-32F;
  return box_muller(uniform, static_cast<float>(static_cast<int>(angular | 3U)) * 0x1p-31F, angular);
}

QFLIP_HOST_DEVICE std::array<float, 4> normal_floats(const RandomBlock& bits) {
  const auto first = normal_floats(bits[0], bits[1]);
  const auto second = normal_floats(bits[2], bits[3]);
  return {first[0], first[1], second[0], second[1]};
}

QFLIP_HOST_DEVICE std::array<double, 2> normal_doubles(const RandomBlock& bits) {
  return box_muller(uniform_double(bits[0], bits[1]), 2 * uniform_double(bits[2], bits[3]) - 1, bits[3]);
}

// Gamma(degrees/2), which is χ²/2, by Marsaglia and Tsang (2000). Reads blocks from `position` upward.
QFLIP_HOST_DEVICE double half_chi_square(int degrees, const RandomStream& stream, Uint64 position) {
  // The method needs a shape of at least 1: Gamma(½) = Gamma(3/2)·U².
  const double shift = (degrees == 1 ? 1.5 : degrees / 2.0) - 1.0 / 3;
  const double slope = 1 / std::sqrt(9 * shift);
  for (;; position += 2) {
    const double x = normal_doubles(stream[position])[0];
    const RandomBlock bits = stream[position + 1];
    const double root = 1 + slope * x;
    if (root <= 0) continue;
    const double v = root * root * root;
    const double u = uniform_double(bits[0], bits[1]);
    if (u < 1 - 0.0331 * square(x * x) || portable_log(u) < x * x / 2 + shift * (1 - v + portable_log(v))) {
      return shift * v * (degrees == 1 ? square(uniform_double(bits[2], bits[3])) : 1.0);
    }
  }
}

}  // namespace qflip

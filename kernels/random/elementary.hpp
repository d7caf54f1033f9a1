// Logarithm, exponential, sine and cosine from +, × and ÷ alone: branch-free, and the same bits on every CPU and GPU.
#pragma once

#include <bit>
#include <limits>
#include <numbers>
#include <type_traits>

#include "kernels/portable.hpp"

namespace qflip {

template <class Real>
using BitsOf = std::conditional_t<sizeof(Real) == 4, std::int32_t, std::int64_t>;

// Σ x^(k−First) / (2k+1) for k in [First, Terms).
template <int Terms, int First = 0, class Real>
QFLIP_HOST_DEVICE Real atanh_series(Real x) {
  constexpr Real coefficient = Real{1} / (2 * First + 1);
  if constexpr (First + 1 == Terms) {
    return coefficient;
  } else {
    return coefficient + x * atanh_series<Terms, First + 1>(x);
  }
}

// 1/Power! − x/(Power+2)! + x²/(Power+4)! − …
template <int Terms, int Power, class Real>
QFLIP_HOST_DEVICE Real alternating_series(Real x) {
  constexpr auto coefficient = [] {
    double factorial = 1;
    for (int k = 2; k <= Power; ++k) factorial *= k;
    return static_cast<Real>(1 / factorial);
  }();
  if constexpr (Terms == 1) {
    return coefficient;
  } else {
    return coefficient - x * alternating_series<Terms - 1, Power + 2>(x);
  }
}

// For positive normal x = m·2ᵉ with m in [√½, √2): log x = e·log 2 + 2·atanh((m−1)/(m+1)).
template <class Real>
QFLIP_HOST_DEVICE Real portable_log(Real x) {
  using Bits = BitsOf<Real>;
  constexpr int fraction_bits = std::numeric_limits<Real>::digits - 1;
  constexpr auto root_half = std::bit_cast<Bits>(std::numbers::sqrt2_v<Real> / 2);
  const Bits bits = std::bit_cast<Bits>(x);
  const Bits exponent = (bits - root_half) >> fraction_bits;
  const Real m = std::bit_cast<Real>(bits - (exponent << fraction_bits));
  const Real s = (m - 1) / (m + 1);
  constexpr Real log_two = std::numbers::ln2_v<Real>;
  return static_cast<Real>(static_cast<int>(exponent)) * log_two +
         (s + s) * atanh_series<(sizeof(Real) == 4 ? 4 : 10)>(s * s);
}

// eˣ = 2ᵏ·eʳ with |r| ≤ (log 2)/2, where eʳ = cosh r + sinh r. x is held within ±700.
QFLIP_HOST_DEVICE double portable_exp(double x) {
  constexpr double rounder = 0x1.8p52;  // adding it leaves the nearest integer in the low bits
  constexpr double log_two_high = 0x1.62e42feep-1;
  constexpr double log_two_low = 0x1.a39ef35793c76p-33;
  constexpr double log2_e = std::numbers::log2e;
  const double held = x < -700 ? -700 : (x > 700 ? 700 : x);
  const double shifted = held * log2_e + rounder;
  const double k = shifted - rounder;
  const double r = held - k * log_two_high - k * log_two_low;
  const auto power = std::bit_cast<double>((std::bit_cast<Uint64>(shifted) + 1023) << 52);
  return power * (alternating_series<7, 0>(-r * r) + r * alternating_series<7, 1>(-r * r));
}

// exp(−‖z − c‖²/2). Tiny values are zero, because a product of two must not be denormal, which is slow.
QFLIP_HOST_DEVICE double gaussian_of(double sq_distance) {
  const double value = portable_exp(-sq_distance / 2);
  return sq_distance < 680 ? value : 0.0;
}

// For |angle| ≤ π/4.
template <class Real>
QFLIP_HOST_DEVICE Real small_sin(Real angle) {
  return angle * alternating_series<(sizeof(Real) == 4 ? 5 : 8), 1>(angle * angle);
}

template <class Real>
QFLIP_HOST_DEVICE Real small_cos(Real angle) {
  return alternating_series<(sizeof(Real) == 4 ? 5 : 9), 0>(angle * angle);
}

}  // namespace qflip

// Maps the range of some finite keys onto whole numbers below `levels`, in order.
#pragma once

#include "kernels/cpu/simd.hpp"

namespace qflip::cpu {

QFLIP_FLATTEN inline std::pair<double, double> find_range(const double* keys, int length) {
  double low = keys[0];
  double high = keys[0];
  constexpr int round = 4 * double_lanes;
  if (length < round) {
    for (int i = 0; i < length; ++i) std::tie(low, high) = std::pair(smaller(low, keys[i]), larger(high, keys[i]));
    return {low, high};
  }
  std::array<Doubles, 4> lows;
  lows.fill(broadcast<Doubles>(keys[0]));
  std::array<Doubles, 4> highs = lows;
  for (int i = 0; i < length; i += round) {
    unroll<4>([&, first = keys + smaller(i, length - round)](Int64 k) {
      const auto values = load<Doubles>(first + k * double_lanes);
      lows[k] = lows[k] < values ? lows[k] : values;
      highs[k] = highs[k] > values ? highs[k] : values;
    });
  }
  unroll<3>([&](int k) {
    lows[3] = lows[3] < lows[k] ? lows[3] : lows[k];
    highs[3] = highs[3] > highs[k] ? highs[3] : highs[k];
  });
  unroll<double_lanes>([&](int lane) {
    low = smaller<double>(low, lows[3][lane]);
    high = larger<double>(high, highs[3][lane]);
  });
  return {low, high};
}

class Quantiser {
 public:
  // Levels are even in value or, `by_bits`, in the keys' bit patterns, which splits any range of magnitudes in a few
  // steps. No key may lie outside the range.
  Quantiser(std::pair<double, double> range, int levels, bool by_bits)
      : low_(range.first),
        high_(range.second),
        scale_((levels - 0.5) / (high_ - low_)),
        shift_(larger<int>(
            0, std::bit_width(rank_of(high_) - rank_of(low_)) - std::bit_width(static_cast<Uint32>(levels)) + 1)),
        by_bits_(by_bits || !(scale_ > 0 && scale_ < INFINITY)) {}

  // Calls visit(i, level of key i), in a loop that vectorises.
  template <class Visit>
  void for_each(const double* keys, int length, Visit visit) const {
    const auto loop = [&](auto level) {
#pragma GCC ivdep
      for (int i = 0; i < length; ++i) visit(i, static_cast<int>(level(keys[i])));
    };
    if (by_bits_)
      return loop([low = rank_of(low_), shift = shift_](double key) { return (rank_of(key) - low) >> shift; });
    loop([low = low_, scale = scale_](double key) { return (key - low) * scale; });
  }

 private:
  // Adding zero turns −0 into 0.
  static Uint64 rank_of(double key) {
    const auto bits = std::bit_cast<Int64>(key + 0.0);
    return static_cast<Uint64>(bits ^ (bits >> 63 | INT64_MIN));
  }

  double low_;
  double high_;
  double scale_;
  int shift_;
  bool by_bits_;
};

}  // namespace qflip::cpu

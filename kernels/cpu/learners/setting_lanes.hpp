// A number for each of eight settings, in SIMD registers. It serves as a rule's Real.
#pragma once

#include "kernels/cpu/simd.hpp"

namespace qflip::cpu {

inline constexpr int setting_lanes = 8;

class SettingLanes {
 public:
  SettingLanes() = default;

  // Implicit, so that a rule may mix Reals and Scalars.
  QFLIP_HOST_DEVICE SettingLanes(double value) {
    unroll<part_count>([&](int k) { parts_[k] = broadcast<Doubles>(value); });
  }

  QFLIP_HOST_DEVICE double operator[](int lane) const { return parts_[lane / double_lanes][lane % double_lanes]; }
  QFLIP_HOST_DEVICE void set(int lane, double value) { parts_[lane / double_lanes][lane % double_lanes] = value; }

  // Lane k is the sum of the lanes of vectors[k].
  static QFLIP_HOST_DEVICE SettingLanes sums_of(const std::array<Doubles, setting_lanes>& vectors) {
    return by_part([&](int part) {
      std::array<Doubles, double_lanes> rows;
      unroll<double_lanes>([&](int k) { rows[k] = vectors[part * double_lanes + k]; });
      return sum_each(rows);
    });
  }

  friend QFLIP_HOST_DEVICE SettingLanes operator+(const SettingLanes& a, const SettingLanes& b) {
    return by_part([&](int k) { return a.parts_[k] + b.parts_[k]; });
  }
  friend QFLIP_HOST_DEVICE SettingLanes operator-(const SettingLanes& a, const SettingLanes& b) {
    return by_part([&](int k) { return a.parts_[k] - b.parts_[k]; });
  }
  friend QFLIP_HOST_DEVICE SettingLanes operator*(const SettingLanes& a, const SettingLanes& b) {
    return by_part([&](int k) { return a.parts_[k] * b.parts_[k]; });
  }
  friend QFLIP_HOST_DEVICE SettingLanes operator/(const SettingLanes& a, const SettingLanes& b) {
    return by_part([&](int k) { return a.parts_[k] / b.parts_[k]; });
  }
  friend QFLIP_HOST_DEVICE SettingLanes operator-(const SettingLanes& a) {
    return by_part([&](int k) { return -a.parts_[k]; });
  }
  friend QFLIP_HOST_DEVICE SettingLanes multiply_add(const SettingLanes& a, const SettingLanes& b,
                                                     const SettingLanes& c) {
    return by_part([&](int k) { return fused(a.parts_[k], b.parts_[k], c.parts_[k]); });
  }

  QFLIP_HOST_DEVICE SettingLanes& operator+=(const SettingLanes& other) { return *this = *this + other; }
  QFLIP_HOST_DEVICE SettingLanes& operator-=(const SettingLanes& other) { return *this = *this - other; }
  QFLIP_HOST_DEVICE SettingLanes& operator*=(const SettingLanes& other) { return *this = *this * other; }

  friend QFLIP_HOST_DEVICE double first_lane(const SettingLanes& a) { return a[0]; }

  friend QFLIP_HOST_DEVICE bool any_is_smaller(const SettingLanes& a, double bound) {
    Doubles smaller_ones{};
    unroll<part_count>([&](int k) {
      const Doubles x = a.parts_[k];
      smaller_ones = (x < 0 ? -x : x) < bound ? broadcast<Doubles>(1.0) : smaller_ones;
    });
    return sum_in_tree(smaller_ones) > 0;
  }

  template <class Function>
  friend SettingLanes map_lanes(SettingLanes a, Function function) {
    for (int lane = 0; lane < setting_lanes; ++lane) a.set(lane, function(a[lane]));
    return a;
  }

 private:
  static constexpr int part_count = setting_lanes / double_lanes;

  template <class Part>
  static QFLIP_HOST_DEVICE SettingLanes by_part(Part part) {
    SettingLanes result;
    unroll<part_count>([&](int k) { result.parts_[k] = part(k); });
    return result;
  }

  std::array<Doubles, part_count> parts_;
};

}  // namespace qflip::cpu

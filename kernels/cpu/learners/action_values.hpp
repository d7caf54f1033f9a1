// The values of a state's actions, in registers, and a choice among them with no branch.
#pragma once

#include "kernels/cpu/simd.hpp"
#include "kernels/learn/world.hpp"

namespace qflip::cpu {

inline constexpr int quad_lanes = smaller(double_lanes, 4);
using Quad [[gnu::vector_size(8 * quad_lanes)]] = double;

struct Chosen {
  int index;
  double value;
  double least = 0;
};

class ActionValues {
 public:
  static constexpr int most = 12;

  // Reads `most` values, whatever the count of actions.
  static QFLIP_HOST_DEVICE ActionValues at(const double* values) {
    ActionValues row;
    row.each([&](Quad& part, int first) { part = load<Quad>(values + first); });
    return row;
  }

  QFLIP_HOST_DEVICE void add(const double* values) {
    each([&](Quad& part, int first) { part += load<Quad>(values + first); });
  }

  QFLIP_HOST_DEVICE void add(double factor, const double* values) {
    each([&](Quad& part, int first) { part += load<Quad>(values + first) * factor; });
  }

  QFLIP_HOST_DEVICE void add(const ActionValues& other) {
    each([&](Quad& part, int first) { part += other.parts_[first / quad_lanes]; });
  }

  QFLIP_HOST_DEVICE double mean_of(int count) {
    Quad sums{};
    each([&](Quad& part, int first) { sums += floors_of(count, first) < 0 ? part : Quad{}; });
    return sum_lanes<double>(sums) / count;
  }

  // Makes the values past `count` infinite, and returns the least in every lane.
  QFLIP_HOST_DEVICE Quad least_of(int count) {
    const auto lesser = [](Quad a, Quad b) { return a < b ? a : b; };
    Quad least;
    each([&](Quad& part, int first) {
      const Quad floor = floors_of(count, first);
      part = part > floor ? part : floor;
      least = first == 0 ? part : lesser(least, part);
    });
    least = lesser(least, shuffle<[](int i) { return i ^ 1; }>(least, least));
    return lesser(least, shuffle<[](int i) { return (i + 2) % quad_lanes; }>(least, least));
  }

  // Evenly among the least or, if it `explores`, among all.
  QFLIP_HOST_DEVICE Chosen choose(int count, bool explores, Uint32 word) {
    const Quad least = least_of(count);
    Uint32 ties = -Uint32{explores};
    each([&](Quad& part, int first) { ties |= lane_bits(part == least) << first; });
    const int action = pick_member(ties & ((1U << count) - 1), word);
    std::array<double, most> values;
    each([&](Quad& part, int first) { store(&values[first], part); });
    return {action, values[action], least[0]};
  }

 private:
  // For the actions from `first` on: −∞ for those below `count`, and ∞ for the rest.
  static QFLIP_HOST_DEVICE Quad floors_of(int count, int first) {
    static constexpr auto floors = [] {
      std::array<double, std::size_t{2} * most> both{};
      for (int i = 0; i < 2 * most; ++i) both[i] = i < most ? -INFINITY : INFINITY;
      return both;
    }();
    return load<Quad>(floors.data() + (most + first) - count);
  }

  // For each set of actions, its members four bits apiece, and at the top how many they are.
  static constexpr auto set_members = [] {
    std::array<Uint64, 1 << most> table{};
    for (Uint32 set = 1; set < table.size(); ++set) {
      const Uint32 last = std::bit_width(set) - 1;
      const Uint64 rest = table[set - (1U << last)];
      table[set] = rest + (Uint64{last} << 4 * (rest >> 60)) + (Uint64{1} << 60);
    }
    return table;
  }();

  // Depositing bits is slow on some processors, but on none that has AVX-512.
  static QFLIP_HOST_DEVICE int pick_member(Uint32 set, Uint32 word) {
#ifdef __AVX512BW__
    return std::countr_zero(_pdep_u32(1U << pick_below(std::popcount(set), word), set)) % 16;
#else
    const Uint64 members = set_members[set];
    return static_cast<int>(members >> 4 * pick_below(static_cast<int>(members >> 60), word) & 15);
#endif
  }

  static QFLIP_HOST_DEVICE Uint32 lane_bits(auto flags) {
#ifdef __AVX2__
    return _mm256_movemask_pd(std::bit_cast<Quad>(flags));
#else
    return static_cast<Uint32>((flags[0] & 1) | (flags[1] & 2));
#endif
  }

  template <class Visit>
  QFLIP_HOST_DEVICE void each(Visit visit) {
    unroll<most / quad_lanes>([&](int k) { visit(parts_[k], k * quad_lanes); });
  }

  std::array<Quad, most / quad_lanes> parts_{};
};

}  // namespace qflip::cpu

// Splits keys in two about a pivot, a vector at a time. In cache, one step costs a fifth of a 32-way scatter, and its
// pivot can suit the keys, so the parts come out nearer to the size that the sorting network wants.
#pragma once

#include "kernels/cpu/simd.hpp"

namespace qflip::cpu {

#ifdef __AVX2__
inline constexpr bool halves_in_vectors = true;

QFLIP_HOST_DEVICE Uint32 lanes_below(Doubles keys, Doubles pivot) {
#ifdef __AVX512BW__
  return _mm512_cmp_pd_mask(keys, pivot, _CMP_LT_OQ);
#else
  return _mm256_movemask_pd(_mm256_cmp_pd(keys, pivot, _CMP_LT_OQ));
#endif
}

// The chosen lanes and then the others, each in their order.
QFLIP_HOST_DEVICE Doubles chosen_first(Doubles keys, Uint32 chosen) {
  constexpr int parts = 8 / double_lanes;  // AVX2 moves a double as two floats
  static constexpr auto sources = [] {
    std::array<std::array<std::uint8_t, 8>, 1 << double_lanes> table{};
    for (Uint32 set = 0; set < table.size(); ++set) {
      int place = 0;
      for (const Uint32 wanted : {1U, 0U}) {
        for (int part = 0; part < 8; ++part) {
          if ((set >> part / parts & 1U) == wanted) table[set][place++] = part;
        }
      }
    }
    return table;
  }();
  const __m128i bytes = _mm_loadu_si64(&sources[chosen]);
#ifdef __AVX512BW__
  return _mm512_maskz_permutexvar_pd(0xFF, _mm512_maskz_cvtepu8_epi64(0xFF, bytes), keys);
#else
  return std::bit_cast<Doubles>(_mm256_permutevar8x32_ps(std::bit_cast<Floats>(keys), _mm256_cvtepu8_epi32(bytes)));
#endif
}
#else
inline constexpr bool halves_in_vectors = false;

QFLIP_HOST_DEVICE Uint32 lanes_below(Doubles keys, Doubles pivot) {
  return (keys[0] < pivot[0] ? 1 : 0) | (keys[1] < pivot[1] ? 2 : 0);
}
QFLIP_HOST_DEVICE Doubles chosen_first(Doubles keys, Uint32 chosen) {
  return chosen == 2 ? Doubles{keys[1], keys[0]} : keys;
}
#endif

struct Halves {
  int below = 0;
  double sum_below = 0;
  double sum_above = 0;
  Uint64 inversions = 0;  // between the halves
};

// If it is Stable, the keys below the pivot stay at the start of `keys`, and the others go to the start of `spare`.
// Otherwise all go to `spare`, the lower first, and no inversions are counted.
template <bool Stable>
[[gnu::noinline]] QFLIP_FLATTEN Halves halve(double* keys, Int64 length, double pivot, double* spare) {
  double* const first_low = Stable ? keys : spare;
  double* low = first_low;
  double* high = Stable ? spare : spare + length;
  Doubles low_sums{};
  Doubles high_sums{};
  WideWords low_places{};  // in each lane, the sum of the places of its keys that are below
  WideWords places{};
  for (int lane = 0; lane < double_lanes; ++lane) places[lane] = lane;
  Int64 i = 0;
  // Whole vectors are stored, so the two ends must still be two vectors apart.
  for (; i + Int64{2} * double_lanes <= length; i += double_lanes, places += double_lanes) {
    const auto values = load<Doubles>(keys + i);
    const Uint32 chosen = lanes_below(values, broadcast<Doubles>(pivot));
    const int count = std::popcount(chosen);
    const Doubles ordered = chosen_first(values, chosen);
    low_sums += values < pivot ? values : Doubles{};
    high_sums += values < pivot ? Doubles{} : values;
    store(std::exchange(low, low + count), ordered);
    if constexpr (Stable) {
      low_places = values < pivot ? low_places + places : low_places;
      store(std::exchange(high, high + double_lanes - count),
            chosen_first(values, chosen ^ ((1U << double_lanes) - 1)));
    } else {
      store(std::exchange(high, high - double_lanes + count) - double_lanes, ordered);
    }
  }
  Halves halves{.sum_below = sum_in_tree(low_sums),
                .sum_above = sum_in_tree(high_sums),
                .inversions = sum_lanes<Uint64>(low_places)};
  for (; i < length; ++i) {
    const double key = keys[i];
    const bool is_low = key < pivot;
    *(is_low ? low : high - (Stable ? 0 : 1)) = key;
    low += is_low ? 1 : 0;
    high += is_low ? 0 : (Stable ? 1 : -1);
    halves.sum_below += is_low ? key : 0;
    halves.sum_above += is_low ? 0 : key;
    halves.inversions += is_low ? i : 0;
  }
  // A key below the pivot moves forward once for each higher key that came before it.
  const Int64 below = low - first_low;
  halves.below = static_cast<int>(below);
  halves.inversions = Stable ? halves.inversions - below * (below - 1) / 2 : 0;
  return halves;
}

}  // namespace qflip::cpu

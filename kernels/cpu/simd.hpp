// Vectors as wide as the instruction set that this file is compiled for, and the few operations that the compiler's
// vector extensions lack.
#pragma once

#include <array>
#include <bit>
#include <cstring>
#include <utility>

#include "kernels/portable.hpp"

#ifdef __SSE2__
#include <immintrin.h>
#elif defined(__ARM_NEON)
#include <arm_neon.h>
#endif

// Inlines all that a function calls. Under a sanitizer that would only make it take minutes to compile.
#ifdef __SANITIZE_ADDRESS__
#define QFLIP_FLATTEN
#else
#define QFLIP_FLATTEN [[gnu::flatten]]
#endif

namespace qflip::cpu {

#if defined(__AVX512BW__)
inline constexpr int vector_bytes = 64;
inline constexpr const char* instruction_set = "AVX-512";
#elif defined(__AVX2__)
inline constexpr int vector_bytes = 32;
inline constexpr const char* instruction_set = "AVX2";
#elif defined(__SSE2__)
inline constexpr int vector_bytes = 16;
inline constexpr const char* instruction_set = "SSE2";
#elif defined(__ARM_NEON)
inline constexpr int vector_bytes = 16;
inline constexpr const char* instruction_set = "NEON";
#else
#error "qflip needs an x86-64 or 64-bit Arm processor"
#endif

using Floats [[gnu::vector_size(vector_bytes)]] = float;
using Doubles [[gnu::vector_size(vector_bytes)]] = double;
using Shorts [[gnu::vector_size(vector_bytes)]] = std::int16_t;
using Ints [[gnu::vector_size(vector_bytes)]] = std::int32_t;
using Words [[gnu::vector_size(vector_bytes)]] = Uint32;
using WideWords [[gnu::vector_size(vector_bytes)]] = Uint64;

inline constexpr int float_lanes = vector_bytes / 4;
inline constexpr int double_lanes = vector_bytes / 8;

template <class Vector>
QFLIP_HOST_DEVICE Vector load(const void* source) {
  Vector vector;
  std::memcpy(&vector, source, sizeof vector);
  return vector;
}

template <class Vector>
QFLIP_HOST_DEVICE void store(void* target, Vector vector) {
  std::memcpy(target, &vector, sizeof vector);
}

// x − 0 is x even for −0, so this compiles to a bare broadcast.
template <class Vector, class Scalar>
QFLIP_HOST_DEVICE Vector broadcast(Scalar value) {
  return value - Vector{};
}

// Calls body(std::integral_constant<int, i>) for i in [0, Count), so that arrays indexed by i stay in registers.
template <int Count, class Body>
QFLIP_HOST_DEVICE void unroll(Body body) {
  [&]<int... I>(std::integer_sequence<int, I...>) __attribute__((always_inline)) {
    (body(std::integral_constant<int, I>{}), ...);
  }(std::make_integer_sequence<int, Count>{});
}

// Calls visit(first, width) on groups of 8 columns, and then 4, 2 and 1, with `width` a compile-time constant.
template <int Width = 8, class Visit>
QFLIP_HOST_DEVICE void for_each_group(int first, int columns, Visit visit) {
  for (; first + Width <= columns; first += Width) visit(first, std::integral_constant<int, Width>{});
  if constexpr (Width > 1) for_each_group<Width / 2>(first, columns, visit);
}

// Lane i of the result is lane Source(i) of a followed by b.
template <auto Source, class Vector>
QFLIP_HOST_DEVICE Vector shuffle(Vector a, Vector b) {
  return [&]<int... I>(std::integer_sequence<int, I...>) {
    return __builtin_shufflevector(a, b, Source(I)...);
  }(std::make_integer_sequence<int, sizeof(Vector) / sizeof(a[0])>{});
}

QFLIP_HOST_DEVICE Ints lane_numbers() {
  Ints numbers{};
  for (int i = 0; i < float_lanes; ++i) numbers[i] = i;
  return numbers;
}

#if defined(__AVX512BW__)
#define QFLIP_X86(name) _mm512_##name
using NativeInts = __m512i;
#elif defined(__AVX2__)
#define QFLIP_X86(name) _mm256_##name
using NativeInts = __m256i;
#elif defined(__SSE2__)
#define QFLIP_X86(name) _mm_##name
using NativeInts = __m128i;
#endif

template <class Vector>
QFLIP_HOST_DEVICE Vector fused(Vector a, Vector b, Vector c) {
#if defined(__FMA__) || defined(__ARM_NEON)
  constexpr bool single = sizeof(a[0]) == 4;
#endif
#ifdef __FMA__
  if constexpr (single) return QFLIP_X86(fmadd_ps)(a, b, c);
  if constexpr (!single) return QFLIP_X86(fmadd_pd)(a, b, c);
#elif defined(__ARM_NEON)
  if constexpr (single) return vfmaq_f32(c, a, b);
  if constexpr (!single) return vfmaq_f64(c, a, b);
#else
  return a * b + c;
#endif
}

QFLIP_HOST_DEVICE Doubles load_as_doubles(const float* source) {
#if defined(__AVX512BW__)
  return _mm512_maskz_cvtps_pd(0xFF, _mm256_loadu_ps(source));
#elif defined(__AVX2__)
  return _mm256_cvtps_pd(_mm_loadu_ps(source));
#else
  return Doubles{source[0], source[1]};
#endif
}

QFLIP_HOST_DEVICE WideWords multiply_low_halves(WideWords a, Uint32 b) {
#ifdef __SSE2__
  const auto native = std::bit_cast<NativeInts>(broadcast<WideWords>(Uint64{b}));
#endif
#ifdef __AVX512BW__
  // The unmasked forms of this and of the conversion above draw a false warning from g++ 12.
  return std::bit_cast<WideWords>(_mm512_maskz_mul_epu32(0xFF, std::bit_cast<NativeInts>(a), native));
#elif defined(__SSE2__)
  return std::bit_cast<WideWords>(QFLIP_X86(mul_epu32)(std::bit_cast<NativeInts>(a), native));
#else
  return std::bit_cast<WideWords>(vmull_n_u32(vmovn_u64(std::bit_cast<uint64x2_t>(a)), b));
#endif
}

#ifdef __SSE2__
// Each lane holds two 16-bit integers; returns a.low·b.low + a.high·b.high.
QFLIP_HOST_DEVICE Ints multiply_pairs(Ints a, Ints b) {
  return std::bit_cast<Ints>(QFLIP_X86(madd_epi16)(std::bit_cast<NativeInts>(a), std::bit_cast<NativeInts>(b)));
}
#endif

// Exchanges the odd blocks of `a` with the even blocks of `b`.
template <int Block, class Vector>
QFLIP_HOST_DEVICE std::array<Vector, 2> exchange_blocks(Vector a, Vector b) {
  constexpr int lanes = sizeof(Vector) / sizeof(a[0]);
  return {shuffle<[](int i) { return (i & Block) != 0 ? i - Block + lanes : i; }>(a, b),
          shuffle<[](int i) { return (i & Block) != 0 ? i + lanes : i + Block; }>(a, b)};
}

using Square = std::array<Floats, float_lanes>;

template <int Block = 1, class Vector, std::size_t Lanes>
QFLIP_HOST_DEVICE void transpose(std::array<Vector, Lanes>& rows) {
  unroll<Lanes / 2>([&](int pair) {
    const int i = pair / Block * 2 * Block + pair % Block;
    const auto exchanged = exchange_blocks<Block>(rows[i], rows[i + Block]);
    rows[i] = exchanged[0];
    rows[i + Block] = exchanged[1];
  });
  if constexpr (2 * Block < int{Lanes}) transpose<2 * Block>(rows);
}

// Lane i of the result is the sum of the lanes of rows[i].
template <int Block = 1, class Vector, std::size_t Count>
QFLIP_HOST_DEVICE Vector sum_each(const std::array<Vector, Count>& rows) {
  if constexpr (Count == 1) {
    return rows[0];
  } else {
    std::array<Vector, Count / 2> halved;
    unroll<Count / 2>([&](int i) {
      const auto exchanged = exchange_blocks<Block>(rows[2 * i], rows[2 * i + 1]);
      halved[i] = exchanged[0] + exchanged[1];
    });
    return sum_each<2 * Block>(halved);
  }
}

template <int Block = double_lanes / 2>
QFLIP_HOST_DEVICE double sum_in_tree(Doubles vector) {
  vector += shuffle<[](int i) { return i ^ Block; }>(vector, vector);
  if constexpr (Block == 1) {
    return vector[0];
  } else {
    return sum_in_tree<Block / 2>(vector);
  }
}

template <class Total, class Vector>
QFLIP_HOST_DEVICE Total sum_lanes(Vector vector) {
  Total total = 0;
  for (std::size_t i = 0; i < sizeof(Vector) / sizeof(vector[0]); ++i) total += vector[i];
  return total;
}

}  // namespace qflip::cpu

// What every header that both the host compiler and nvcc read has in common.
#pragma once

#include <cmath>
#include <cstdint>

#ifdef __CUDACC__
#define QFLIP_KERNEL __device__
#define QFLIP_HOST_DEVICE __host__ __device__ __forceinline__
#elif defined(__SANITIZE_ADDRESS__)
#define QFLIP_KERNEL
#define QFLIP_HOST_DEVICE inline
#else
#define QFLIP_KERNEL
#define QFLIP_HOST_DEVICE __attribute__((always_inline)) inline
#endif

namespace qflip {

using Int64 = std::int64_t;
using Uint32 = std::uint32_t;
using Uint64 = std::uint64_t;
__extension__ using Uint128 = unsigned __int128;

template <class T>
QFLIP_HOST_DEVICE constexpr T divide_up(T value, T divisor) {
  return (value + divisor - 1) / divisor;
}

template <class T>
QFLIP_HOST_DEVICE constexpr T round_up(T value, T multiple) {
  return divide_up(value, multiple) * multiple;
}

template <class T>
QFLIP_HOST_DEVICE constexpr T square(T value) {
  return value * value;
}

// By value, unlike std::min and std::max: these vectorise, and device code may pass them host constants.
template <class T>
QFLIP_HOST_DEVICE constexpr T smaller(T a, T b) {
  return a < b ? a : b;
}

template <class T>
QFLIP_HOST_DEVICE constexpr T larger(T a, T b) {
  return a > b ? a : b;
}

// Contraction is off everywhere, so that random numbers have the same bits on every machine. Hot loops ask for it.
template <class T>
QFLIP_HOST_DEVICE T multiply_add(T a, T b, T c) {
#if defined(__CUDA_ARCH__) || defined(__FMA__) || defined(__ARM_FEATURE_FMA)
  return std::fma(a, b, c);
#else
  return a * b + c;
#endif
}

QFLIP_HOST_DEVICE int count_bits(Uint64 word) {
#ifdef __CUDA_ARCH__
  return __popcll(word);
#else
  return __builtin_popcountll(word);
#endif
}

// The first index in [first, last) where a predicate that runs true…true false…false is false.
template <class Predicate>
QFLIP_HOST_DEVICE int first_false(int first, int last, Predicate holds) {
  while (first < last) {
    const int middle = first + (last - first) / 2;
    if (holds(middle)) {
      first = middle + 1;
    } else {
      last = middle;
    }
  }
  return first;
}

// One array for each problem of a batch.
template <class T>
struct Rows {
  T* data = nullptr;
  Int64 stride = 0;

  QFLIP_HOST_DEVICE T* operator[](Int64 problem) const { return data + problem * stride; }
};

}  // namespace qflip

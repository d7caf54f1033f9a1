// Runs a CUDA kernel's own source under g++: a fiber for each thread, and one block at a time.
//
// One warp runs for as long as it can before the next starts, and warps and lanes go in an order that keeps changing,
// so a missing barrier gives a wrong answer. Memory starts as NaNs, and ends at a page that cannot be touched.
#pragma once

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <bit>
#include <boost/context/fiber.hpp>
#include <boost/context/pooled_fixedsize_stack.hpp>
#include <cstring>
#include <functional>
#include <memory>
#include <numeric>
#include <random>
#include <set>
#include <source_location>
#include <stdexcept>
#include <string>
#include <vector>

#include "kernels/portable.hpp"

// NOLINTBEGIN(readability-identifier-naming): these are CUDA's names.
#define __global__
#define __device__
#define __forceinline__ inline
#define __grid_constant__
#define __launch_bounds__(...)

struct ThreadIndex {
  unsigned x;
};
inline ThreadIndex threadIdx, blockIdx, blockDim, gridDim;
// NOLINTEND(readability-identifier-naming)

namespace qflip::emulator {

using GuardedBlock = std::shared_ptr<void>;

inline GuardedBlock allocate_guarded(std::size_t bytes) {
  constexpr std::size_t page = 4096;
  const std::size_t usable = round_up(bytes, page);
  void* mapped = mmap(nullptr, usable + page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  auto* guard = static_cast<std::byte*>(std::memset(mapped, 0xFF, usable)) + usable;
  mprotect(guard, page, PROT_NONE);
  return {guard - round_up<std::size_t>(bytes, 16), [=](void*) { munmap(mapped, usable + page); }};
}

struct Barrier {
  unsigned waiting = 0;
  unsigned openings = 0;
};

struct Thread {
  boost::context::fiber fiber;
  boost::context::fiber scheduler;
  const Barrier* barrier = nullptr;
  unsigned waits_past = 0;
  unsigned turn = 0;

  [[nodiscard]] bool can_run() const { return fiber && (barrier == nullptr || barrier->openings != waits_past); }
};

// Two boards are used in turn, so one wait is enough for each exchange.
struct Warp {
  Barrier barrier;
  alignas(32) std::array<std::array<std::byte, std::size_t{32} * 32>, 2> boards;
};

struct Block {
  std::vector<Thread> threads;
  std::vector<Warp> warps;
  Barrier barrier;
  GuardedBlock shared_memory;
};

inline Block* current_block;

// As "file:line". A test lists the barriers that were met, and skips them one by one.
inline std::set<std::string>* barriers_met;
inline std::string skipped_barrier;

inline void wait_at(Barrier& barrier, unsigned threads) {
  Thread& self = current_block->threads[threadIdx.x];
  self.barrier = &barrier;
  self.waits_past = barrier.openings;
  if (++barrier.waiting == threads) barrier = {0, barrier.openings + 1};
  self.scheduler = std::move(self.scheduler).resume();
}

// The test's teams are smaller than a warp.
inline void wait_for_warp() { wait_at(current_block->warps[threadIdx.x / 32].barrier, smaller(blockDim.x, 32U)); }

// Every lane's value, for every lane, until its next exchange.
template <class T>
const T* gather(const T& value) {
  static_assert(sizeof(T) <= 32);
  std::byte* board =
      current_block->warps[threadIdx.x / 32].boards[current_block->threads[threadIdx.x].turn ^= 1].data();
  std::memcpy(board + threadIdx.x % 32 * sizeof(T), &value, sizeof(T));
  wait_for_warp();
  return reinterpret_cast<const T*>(board);
}

inline bool keeps_barrier(const std::source_location& where) {
  if (barriers_met == nullptr) return true;
  const std::string name = std::string(std::strrchr(where.file_name(), '/') + 1) + ":" + std::to_string(where.line());
  barriers_met->insert(name);
  return name != skipped_barrier;
}

inline void run_block(Block& block, const std::function<void()>& kernel) {
  static std::minstd_rand shuffler;
  static const boost::context::pooled_fixedsize_stack stacks(64 << 10);
  for (Thread& thread : block.threads) {
    thread.barrier = nullptr;
    thread.fiber = {std::allocator_arg, boost::context::pooled_fixedsize_stack(stacks),
                    [&](boost::context::fiber&& scheduler) {
                      thread.scheduler = std::move(scheduler);
                      kernel();
                      return std::move(thread.scheduler);
                    }};
  }
  const unsigned lanes = smaller(blockDim.x, 32U);
  const auto advance = [&](unsigned warp) {
    bool moved = false;
    const auto mask = static_cast<unsigned>(shuffler() % lanes);
    for (unsigned lane = 0; lane < lanes; ++lane) {
      Thread& thread = block.threads[threadIdx.x = 32 * warp + (lane ^ mask)];
      if (!thread.can_run()) continue;
      thread.fiber = std::move(thread.fiber).resume();
      moved = true;
    }
    return moved;
  };
  std::vector<unsigned> order(block.warps.size());
  std::iota(order.begin(), order.end(), 0);
  for (bool moved = true; std::exchange(moved, false);) {
    std::ranges::shuffle(order, shuffler);
    for (const unsigned warp : order) {
      while (advance(warp)) moved = true;
    }
  }
  if (std::ranges::any_of(block.threads, [](const Thread& thread) { return bool{thread.fiber}; }))
    throw std::runtime_error("threads wait at different barriers");
}

inline void launch(int blocks, int threads, int shared_bytes, const std::function<void()>& kernel) {
  if (blocks < 1 || threads > 1024 || shared_bytes > 64 << 10) throw std::runtime_error("no GPU takes this launch");
  gridDim.x = blocks;
  blockDim.x = threads;
  Block block{.threads = std::vector<Thread>(threads), .warps = std::vector<Warp>(divide_up(threads, 32))};
  if (shared_bytes > 0) block.shared_memory = allocate_guarded(shared_bytes);
  current_block = &block;
  for (blockIdx.x = blocks; blockIdx.x-- > 0;) {
    if (shared_bytes > 0) std::memset(block.shared_memory.get(), 0xFF, shared_bytes);
    run_block(block, kernel);
  }
  current_block = nullptr;
}

// Eleven significant bits, to the nearest, as float16 and TF32 both have.
inline float round_to_eleven_bits(float value) {
  const auto bits = std::bit_cast<Uint32>(value);
  return std::isnan(value) ? value : std::bit_cast<float>((bits + 0xFFFU + (bits >> 13 & 1U)) & ~0x1FFFU);
}

// Tensor cores truncate a sum where other hardware would round it.
inline float truncate_to_float(double value) {
  return static_cast<float>(std::bit_cast<double>(std::bit_cast<Uint64>(value) & ~Uint64{0x1FFFFFFF}));
}

}  // namespace qflip::emulator

// NOLINTBEGIN(readability-identifier-naming)
inline void __syncthreads(std::source_location where = std::source_location::current()) {
  if (qflip::emulator::keeps_barrier(where))
    qflip::emulator::wait_at(qflip::emulator::current_block->barrier, blockDim.x);
}

inline void __syncwarp() { qflip::emulator::wait_for_warp(); }
inline int __popc(unsigned word) { return std::popcount(word); }
inline int __ffs(int word) { return __builtin_ffs(word); }
inline float __fdividef(float a, float b) { return a * (1 / b); }

template <class T>
T __shfl_sync(unsigned /*mask*/, T value, int lane, unsigned width = 32) {
  return qflip::emulator::gather(value)[threadIdx.x % 32 / width * width + lane % width];
}

template <class T>
T __shfl_xor_sync(unsigned mask, T value, int lanes) {
  return __shfl_sync(mask, value, static_cast<int>(threadIdx.x) ^ lanes);
}

inline unsigned __ballot_sync(unsigned /*mask*/, bool vote) {
  const bool* votes = qflip::emulator::gather(vote);
  unsigned bits = 0;
  for (int lane = 0; lane < 32; ++lane) bits |= unsigned{votes[lane]} << lane;
  return bits;
}

template <class T>
T __reduce_min_sync(unsigned /*mask*/, T value) {
  const T* values = qflip::emulator::gather(value);
  return *std::min_element(values, values + 32);
}

template <class T>
T atomicAdd(T* target, std::type_identity_t<T> amount) {
  return std::exchange(*target, *target + amount);
}
// NOLINTEND(readability-identifier-naming)

// What the kernels' headers define only for nvcc.
namespace qflip::cuda {

inline void* dynamic_shared() { return emulator::current_block->shared_memory.get(); }

// Each half holds a float16's value as 1 bit of sign, 5 of exponent and 10 of fraction.
inline Uint32 pack_halves(float first, float second) {
  const auto encode = [](float value) -> Uint32 {
    const float size = emulator::round_to_eleven_bits(std::abs(value));
    const Uint32 sign = std::signbit(value) ? 0x8000 : 0;
    if (!(size < 0x1p16F)) return sign | 0x7C00;
    if (size < 0x1p-14F) return sign | static_cast<Uint32>(std::lrint(std::abs(value) * 0x1p24F));
    return sign | std::bit_cast<Uint32>(size * 0x1p-112F) >> 13;
  };
  return encode(first) | encode(second) << 16;
}

inline std::array<float, 2> unpack_halves(Uint32 packed) {
  static const std::vector<float> values = [] {
    std::vector<float> table;
    for (Uint32 half = 0; half < 1 << 16; ++half) {
      const float size = (half & 0x7C00) == 0x7C00 ? INFINITY : std::bit_cast<float>((half & 0x7FFF) << 13) * 0x1p112F;
      table.push_back(half >= 0x8000 ? -size : size);
    }
    return table;
  }();
  return {values[packed & 0xFFFF], values[packed >> 16]};
}

inline void multiply_add_half_tile(Uint32 top, Uint32 bottom, Uint32 column, std::array<float, 4>& sums) {
  const auto* lanes = emulator::gather(std::array{unpack_halves(top), unpack_halves(bottom), unpack_halves(column)});
  const unsigned g = threadIdx.x % 32 / 4;
  const unsigned c = threadIdx.x % 4;
  for (unsigned entry = 0; entry < 4; ++entry) {
    double sum = sums[entry];
    for (unsigned k = 0; k < 8; ++k)
      sum += lanes[4 * g + k / 2][entry / 2][k % 2] * lanes[4 * (2 * c + entry % 2) + k / 2][2][k % 2];
    sums[entry] = emulator::truncate_to_float(sum);
  }
}

}  // namespace qflip::cuda

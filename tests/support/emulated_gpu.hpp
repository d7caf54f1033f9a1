// A back end's memory and launches, on the emulator.
#pragma once

#include "tests/support/cuda_emulator.hpp"
// The emulator must come first.
#include "kernels/cpu/host_memory.hpp"
#include "kernels/cuda/tuned/warp.cuh"
#include "kernels/parallel/launch.hpp"
#include "kernels/parallel/strided_team.hpp"

namespace qflip::testing {

struct FiberThread {
  static constexpr int team_size = 2;

  static int rank() { return static_cast<int>(threadIdx.x); }
  static int size() { return team_size; }
  static void sync() { __syncwarp(); }
  static void add(Uint64* counter, Uint64 amount) { *counter += amount; }

  static auto reduce(auto value, auto combine) {
    const auto* values = emulator::gather(value);
    return combine(values[0], values[1]);
  }
};

struct EmulatedGpu : cpu::HostMemory {
  using Block = emulator::GuardedBlock;

  static Block allocate(std::size_t bytes) { return emulator::allocate_guarded(bytes); }
  static Int64 batch_budget() { return 1 << 28; }

  template <class... Parameters>
  static void launch_kernel(void (*kernel)(Parameters...), cuda::LaunchShape shape,
                            std::type_identity_t<Parameters>... arguments) {
    emulator::launch(shape.blocks, shape.threads, shape.shared_bytes, [&] { kernel(arguments...); });
  }

  template <class Kernel>
  static void launch(Grid grid, const Kernel& kernel) {
    emulator::launch(grid.problems * grid.parts, FiberThread::team_size, 0, [&] {
      StridedTeam<FiberThread> team;
      kernel(team, static_cast<int>(blockIdx.x) / grid.parts, static_cast<int>(blockIdx.x) % grid.parts);
    });
  }
};

}  // namespace qflip::testing

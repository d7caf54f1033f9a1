// The launching half of the CPU back end: a loop over the problems, on the calling thread.
#pragma once

#include "kernels/cpu/host_memory.hpp"
#include "kernels/cpu/loop_team.hpp"
#include "kernels/parallel/launch.hpp"

namespace qflip::cpu {

struct LoopLauncher : HostMemory {
  static constexpr int most_solves = 64;
  static constexpr int most_samples = 64;
  static constexpr bool has_watchdog = false;

  template <class Kernel>
  [[gnu::noinline]] QFLIP_FLATTEN static void launch(Grid grid, const Kernel kernel) {
    LoopTeam team;
    for (int problem = 0; problem < grid.problems; ++problem) {
      for (int part = 0; part < grid.parts; ++part) kernel(team, problem, part);
    }
  }

  template <bool Cooperative, class Kernel>
  [[gnu::noinline]] QFLIP_FLATTEN static void launch_resident(ResidentGrid grid, const Kernel kernel) {
    LoopTeam team;
    for (int problem = 0; problem < grid.problems; ++problem) kernel(team, problem, nullptr);
  }
};

}  // namespace qflip::cpu

// Runs the GPU's kernels on real threads, so that ThreadSanitizer sees a missing barrier or a race between teams.
#pragma once

#include <array>
#include <atomic>
#include <barrier>
#include <cstring>
#include <thread>
#include <vector>

#include "kernels/cpu/cholesky.hpp"
#include "kernels/cpu/elimination.hpp"
#include "kernels/cpu/host_memory.hpp"
#include "kernels/cpu/sorter.hpp"
#include "kernels/cpu/square_product.hpp"
#include "kernels/cpu/weighted_gram.hpp"
#include "kernels/flips/engines.hpp"
#include "kernels/flips/merging_sorter.hpp"
#include "kernels/learn/engines.hpp"
#include "kernels/parallel/basis_products.hpp"
#include "kernels/parallel/strided_team.hpp"

namespace qflip::testing {

inline constexpr int team_size = 3;

struct TeamState {
  std::barrier<> barrier{team_size};
  std::array<std::array<std::byte, 32>, team_size> values{};
};

struct TeamThread {
  TeamState* state;
  int index;

  [[nodiscard]] int rank() const { return index; }
  static int size() { return team_size; }
  void sync() const { state->barrier.arrive_and_wait(); }
  static void add(Uint64* counter, Uint64 amount) {
    std::atomic_ref(*counter).fetch_add(amount, std::memory_order_relaxed);
  }

  template <class T, class Combine>
  [[nodiscard]] T reduce(T value, Combine combine) const {
    std::memcpy(state->values[index].data(), &value, sizeof value);
    sync();
    T total{};
    for (const auto& bytes : state->values) {
      std::memcpy(&value, bytes.data(), sizeof value);
      total = combine(total, value);
    }
    sync();
    return total;
  }
};

struct LoneThread : TeamThread {
  static int rank() { return 0; }
  static int size() { return 1; }
  static void sync() {}
  static auto reduce(auto value, auto /*combine*/) { return value; }
};

struct ThreadLauncher : cpu::HostMemory {
  static constexpr bool reads_host_memory = false;

  // Fresh GPU memory holds anything, so fill it with NaNs.
  static Block allocate(std::size_t bytes) {
    Block block = HostMemory::allocate(bytes);
    std::memset(block.get(), 0xFF, bytes);
    return block;
  }

  // Two teams at a time, last index first.
  template <class Kernel>
  static void launch(Grid grid, const Kernel& kernel) {
    const int jobs = grid.problems * grid.parts;
    std::array<TeamState, 2> teams;
    std::vector<std::jthread> threads;
    for (int thread = 0; thread < smaller(jobs, 2) * team_size; ++thread) {
      threads.emplace_back([&, thread] {
        StridedTeam<TeamThread> team{{&teams[thread / team_size], thread % team_size}};
        for (int job = jobs - 1 - thread / team_size; job >= 0; job -= 2)
          kernel(team, job / grid.parts, job % grid.parts);
      });
    }
  }

  // Every other problem gets fast memory, so that both cases run.
  template <bool Cooperative, class Kernel>
  static void launch_resident(ResidentGrid grid, const Kernel& kernel) {
    std::vector<double> memory(grid.problems * grid.fast_doubles, NAN);
    launch({grid.problems, grid.width}, [&](auto& team, int problem, int) {
      double* fast = problem % 2 == 0 && grid.fast_doubles > 0 ? &memory[problem * grid.fast_doubles] : nullptr;
      if constexpr (Cooperative) {
        kernel(team, problem, fast);
      } else if (team.leads()) {
        StridedTeam<LoneThread> alone{};
        kernel(alone, problem, fast);
      }
    });
  }
};

// The CPU's factorisation and sort stand in for cuSOLVER and CUB. All else is the code that a GPU runs.
struct ThreadedBackend : ThreadLauncher, cpu::SquareProduct {
  using Cholesky = cpu::PanelCholesky;
  using Products = TeamProducts;
  using Sorter = MergingSorter<ThreadedBackend, cpu::NetworkSorter>;
  using WeightedGram = cpu::TiledGram;
  using SquareSolver = cpu::Elimination;

  static constexpr int most_solves = 5;
  static constexpr int most_samples = 5;
  static constexpr int trials_per_stable_slot = 1;
  static constexpr int walkers_per_trial = 3;
  static constexpr int trials_side_by_side = 1;
  static constexpr int rank_set_fanout = 4;
  static constexpr int most_settings = 5;
  static constexpr bool has_watchdog = true;

  static DeviceInfo info() { return {.is_gpu = true, .name = "threads"}; }
  static Int64 batch_budget() { return 1 << 24; }
  static Int64 wave_budget() { return batch_budget(); }

  void list_fast_engines(Device& device) {
    const auto make = [](const FlipSetup<ThreadedBackend>& setup) {
      return std::make_unique<SolvedTrials<ThreadedBackend>>(
          setup, std::make_unique<LeastSquares<ThreadedBackend>>(setup, Strategy{3, true, 1}),
          std::make_unique<SortingCounter<ThreadedBackend>>(setup));
    };
    const auto suits = [](const FlipJob& job) {
      return job.solves() && job.dimensions.back() >= 16 && job.dimensions.size() > 1;
    };
    device.flip_engines.push_back(flip_engine(*this, {"grid", suits}, make));
    device.fit_engines.push_back(resident_fit_engine</*EvaluatesPolicies=*/true>(*this));
  }

  void list_learn_engines(Device& device) { device.learn_engines.push_back(learn_engine(*this, general_engine)); }
};

}  // namespace qflip::testing

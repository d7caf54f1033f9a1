// The CPU back end. It is compiled once for each instruction set, and QFLIP_CPU_ENTRY names that copy's only export.
#include "kernels/backend_device.hpp"
#include "kernels/cpu/cholesky.hpp"
#include "kernels/cpu/elimination.hpp"
#include "kernels/cpu/flip_engines.hpp"
#include "kernels/cpu/host_memory.hpp"
#include "kernels/cpu/loop_team.hpp"
#include "kernels/cpu/plain_learners.hpp"
#include "kernels/cpu/products.hpp"
#include "kernels/cpu/sorter.hpp"
#include "kernels/cpu/square_product.hpp"
#include "kernels/cpu/weighted_gram.hpp"

namespace qflip::cpu {
namespace {

// Holds no state, so each thread can run engines of its own from one device.
struct CpuBackend : HostMemory, SquareProduct {
  using Cholesky = PanelCholesky;
  using Products = SimdProducts;
  using Sorter = NetworkSorter;
  using WeightedGram = TiledGram;
  using SquareSolver = Elimination;

  static constexpr int most_solves = 64;
  static constexpr int most_samples = 64;
  static constexpr int trials_per_stable_slot = most_solves;
  static constexpr int walkers_per_trial = 1;
  static constexpr int trials_side_by_side = double_lanes;
  static constexpr int rank_set_fanout = 16;  // a whole node takes a few instructions
  static constexpr int most_settings = 1;     // in a wave of learners
  static constexpr bool has_watchdog = false;

  static DeviceInfo info() { return {.is_gpu = false, .name = instruction_set, .libraries = {}}; }

  // A batch stays in the second-level cache.
  static Int64 batch_budget() { return 256 << 10; }

  // Only a few learners of a wave run at a time, so it need not fit in cache.
  static Int64 wave_budget() { return 16 << 20; }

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

  void list_fast_engines(Device& device) {
    device.flip_engines = {lanes_engine(*this), grid_engine(*this)};
    device.fit_engines.push_back(resident_fit_engine</*EvaluatesPolicies=*/false>(*this));
    device.learn_engines.push_back(learn_engine(*this, "plain-learners", advance_plain_learners));
    device.learn_engines.back().suits = has_plain_learners;
  }
};

}  // namespace

extern "C" Device* QFLIP_CPU_ENTRY() { return new BackendDevice<CpuBackend>(); }

}  // namespace qflip::cpu

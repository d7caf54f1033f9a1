// The CPU back end. It is compiled once for each instruction set, and QFLIP_CPU_ENTRY names that copy's only export.
#include "kernels/backend_device.hpp"
#include "kernels/cpu/cholesky.hpp"
#include "kernels/cpu/elimination.hpp"
#include "kernels/cpu/flip_engines.hpp"
#include "kernels/cpu/learners/engines.hpp"
#include "kernels/cpu/loop_launcher.hpp"
#include "kernels/cpu/products.hpp"
#include "kernels/cpu/sorter.hpp"
#include "kernels/cpu/square_product.hpp"
#include "kernels/cpu/weighted_gram.hpp"

namespace qflip::cpu {
namespace {

// Holds no state, so each thread can run engines of its own from one device.
struct CpuBackend : LoopLauncher, SquareProduct {
  using Cholesky = PanelCholesky;
  using Products = SimdProducts;
  using Sorter = NetworkSorter;
  using WeightedGram = TiledGram;
  using SquareSolver = Elimination;

  static constexpr int trials_per_stable_slot = most_solves;
  static constexpr int walkers_per_trial = 1;
  static constexpr int trials_side_by_side = double_lanes;
  static constexpr int rank_set_fanout = 16;  // a whole node takes a few instructions

  static DeviceInfo info() { return {.is_gpu = false, .name = instruction_set, .libraries = {}}; }

  // A batch stays in the second-level cache.
  static Int64 batch_budget() { return 256 << 10; }

  void list_fast_engines(Device& device) {
    device.flip_engines = {lanes_engine(*this), grid_engine(*this)};
    device.fit_engines.push_back(resident_fit_engine</*EvaluatesPolicies=*/false>(*this));
  }

  static void list_learn_engines(Device& device) { device.learn_engines = all_learn_engines(); }
};

static_assert(IsTeam<LoopTeam>);

}  // namespace

extern "C" Device* QFLIP_CPU_ENTRY() { return new BackendDevice<CpuBackend>(); }

}  // namespace qflip::cpu

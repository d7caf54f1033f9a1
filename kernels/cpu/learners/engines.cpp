#include "kernels/cpu/learners/engines.hpp"

#include "kernels/cpu/elimination.hpp"
#include "kernels/cpu/learners/interleaved.hpp"
#include "kernels/cpu/learners/shared_trajectory.hpp"
#include "kernels/cpu/learners/tiles.hpp"
#include "kernels/cpu/loop_launcher.hpp"
#include "kernels/learn/engines.hpp"

namespace qflip::cpu {
namespace {

struct LearnBackend : LoopLauncher {
  using SquareSolver = Elimination;

  static constexpr int most_settings = 1;  // in a wave, unless they share their trajectories

  // Only a few learners of a wave run at a time, so it need not fit in cache.
  static Int64 wave_budget() { return 16 << 20; }
};

// The same agents as one setting's wave has, under as many settings as fit, and at least a register's worth.
WavePlan plan_shared_wave(LearnBackend& backend, const LearnJob& job, Int64 most) {
  constexpr Int64 most_settings = 256;
  WavePlan plan = plan_wave(backend, job, most);
  const Int64 fitting = std::clamp<Int64>(LearnBackend::wave_budget() / plan.bytes, setting_lanes, most_settings);
  plan.settings = static_cast<int>(smaller<Int64>(std::ssize(job.settings), fitting));
  plan.bytes = wave_bytes(backend, job, plan) + setting_lanes * lay_out_learner(job).size * Int64{sizeof(double)};
  return plan;
}

}  // namespace

std::vector<LearnEngineType> all_learn_engines() {
  static LearnBackend backend;  // holds no state
  LearnEngineType shared = learn_engine(backend, "shared-trajectory", advance_on_shared_trajectories);
  shared.suits = can_share_trajectories;
  shared.favoured = gains_by_sharing_trajectories;
  shared.plan = [](const LearnJob& job, Int64 most) { return plan_shared_wave(backend, job, most); };
  LearnEngineType interleaved = learn_engine(backend, "interleaved", advance_interleaved);
  interleaved.suits = can_interleave;
  LearnEngineType tiles = learn_engine(backend, "tiles", advance_on_tiles);
  tiles.suits = has_usual_tilings;
  return {shared, interleaved, tiles, learn_engine(backend, general_engine)};
}

}  // namespace qflip::cpu

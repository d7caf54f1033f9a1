// A space (see kernels/learn/rules/rule.hpp) for TD(0) on dense features under `Count` settings. Each setting's weights
// stay in its own arrays. An update is put off until the next pass over them, which then loads each feature once for
// all.
#pragma once

#include "kernels/cpu/learners/setting_lanes.hpp"
#include "kernels/cpu/loop_team.hpp"
#include "kernels/learn/space_base.hpp"

namespace qflip::cpu {

template <Algorithm A, int Count>
class DenseSettingsSpace : public SpaceBase<A, LoopTeam, SettingLanes> {
 public:
  // No two of the pointers may be the same.
  DenseSettingsSpace(Learner<LoopTeam, SettingLanes>& learner, const std::array<double*, setting_lanes>& weights)
      : SpaceBase<A, LoopTeam, SettingLanes>(learner), model_{learner.job.features}, weights_(weights) {}

  [[nodiscard]] SettingLanes td_error(const Step<DenseSettingsSpace>& step) const {
    return step.cost - pay_and_find_falls(step.here.row, step.next.row, step.discount);
  }

  void extend_trace(Site site, double amount, double rho) {
    owed_row_ = site.row;
    trace_amount_ = rho * amount;
  }

  void follow_trace(SettingLanes amount) { owed_ = trace_amount_ * amount * this->decayed_alpha(); }
  static void end_episode() {}

  void pause() const { pay_and_find_falls(0, 0, 0); }

 private:
  // V(row) − discount·V(next), under the weights that the owed update gives. On its own it has all the registers.
  [[gnu::noinline]] QFLIP_FLATTEN SettingLanes pay_and_find_falls(int row, int next, double discount) const {
    const std::array<double*, setting_lanes> starts = weights_;
    const double* before = model_.row_of(owed_row_);
    const double* here = model_.row_of(row);
    const double* there = model_.row_of(next);
    std::array<Doubles, Count> owed;
    unroll<Count>([&](int k) { owed[k] = broadcast<Doubles>(owed_[k]); });
    std::array<Doubles, setting_lanes> falls{};
    for (Int64 i = 0, width = model_.width(); i < width; i += double_lanes) {
      const auto features = load<Doubles>(before + i);
      const Doubles difference =
          fused(broadcast<Doubles>(-discount), load<Doubles>(there + i), load<Doubles>(here + i));
      std::array<Doubles, Count> weights;
      unroll<Count>([&](int k) { weights[k] = fused(owed[k], features, load<Doubles>(starts[k] + i)); });
      unroll<Count>([&](int k) {
        store(starts[k] + i, weights[k]);
        falls[k] = fused(weights[k], difference, falls[k]);
      });
    }
    return SettingLanes::sums_of(falls);
  }

  DenseModel model_;
  std::array<double*, setting_lanes> weights_;
  int owed_row_ = 0;
  double trace_amount_ = 0;
  SettingLanes owed_ = 0;
};

}  // namespace qflip::cpu

// A space (see kernels/learn/rules/rule.hpp) for TD(λ) on dense features under `Count` settings. Each setting's weights
// stay in its own arrays. The trace does not depend on α, so they all use the first one's. An update is put off until
// the next pass over the weights, which then loads each feature once for all.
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
      : SpaceBase<A, LoopTeam, SettingLanes>(learner),
        model_{learner.job.features},
        weights_(weights),
        trace_(learner.setting.lambda > 0 ? weights[0] + learner.job.layout.trace : nullptr),
        owed_direction_(model_.row_of(0)) {}

  [[nodiscard]] SettingLanes td_error(const Step<DenseSettingsSpace>& step) const {
    return step.cost - pay_and_find_falls(step.here.row, step.next.row, step.discount);
  }

  void extend_trace(Site site, double amount, double rho) {
    owed_direction_ = trace_ != nullptr ? trace_ : model_.row_of(site.row);
    trace_amount_ = trace_ != nullptr ? 1 : rho * amount;
    if (trace_ != nullptr) mix_trace(rho * fade_, rho * amount, site.row);
    fade_ = this->job().rules.gamma * this->lambda();
  }

  void follow_trace(SettingLanes amount) { owed_ = trace_amount_ * amount * this->decayed_alpha(); }
  void end_episode() { fade_ = 0; }

  void pause() const {
    pay_and_find_falls(0, 0, 0);
    if (trace_ != nullptr) mix_trace(fade_, 0, 0);
  }

 private:
  // z ← kept·z + added·x
  void mix_trace(double kept, double added, int row) const {
    LoopTeam::for_each(model_.width(), [=, z = trace_, x = model_.row_of(row)](int i) {
      z[i] = multiply_add(added, x[i], kept == 0 ? 0 : kept * z[i]);
    });
  }

  // V(row) − discount·V(next), under the weights that the owed update gives. On its own it has all the registers.
  [[gnu::noinline]] QFLIP_FLATTEN SettingLanes pay_and_find_falls(int row, int next, double discount) const {
    const std::array<double*, setting_lanes> starts = weights_;
    const double* before = owed_direction_;
    const double* here = model_.row_of(row);
    const double* there = model_.row_of(next);
    std::array<Doubles, Count> owed;
    unroll<Count>([&](int k) { owed[k] = broadcast<Doubles>(owed_[k]); });
    std::array<Doubles, setting_lanes> falls{};
    for (Int64 i = 0, width = model_.width(); i < width; i += double_lanes) {
      const auto direction = load<Doubles>(before + i);
      const Doubles difference =
          fused(broadcast<Doubles>(-discount), load<Doubles>(there + i), load<Doubles>(here + i));
      std::array<Doubles, Count> weights;
      unroll<Count>([&](int k) { weights[k] = fused(owed[k], direction, load<Doubles>(starts[k] + i)); });
      unroll<Count>([&](int k) {
        store(starts[k] + i, weights[k]);
        falls[k] = fused(weights[k], difference, falls[k]);
      });
    }
    return SettingLanes::sums_of(falls);
  }

  DenseModel model_;
  std::array<double*, setting_lanes> weights_;
  double* trace_;  // null if λ = 0
  const double* owed_direction_;
  double fade_ = 1;  // what the stored trace is still to be multiplied by
  double trace_amount_ = 0;
  SettingLanes owed_ = 0;
};

}  // namespace qflip::cpu

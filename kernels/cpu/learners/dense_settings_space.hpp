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
    const double* here = model_.row_of(step.here.row);
    const double* next = model_.row_of(step.next.row);
    const auto discount = broadcast<Doubles>(-step.discount);
    std::array<Doubles, setting_lanes> falls{};
    pay([&](Int64 i) { return fused(discount, load<Doubles>(next + i), load<Doubles>(here + i)); },
        [&](int k, Doubles weights, Doubles difference) { falls[k] = fused(weights, difference, falls[k]); });
    return step.cost - SettingLanes::sums_of(falls);
  }

  void extend_trace(Site site, double amount, double rho) {
    owed_row_ = site.row;
    trace_amount_ = rho * amount;
  }

  void follow_trace(SettingLanes amount) { owed_ = trace_amount_ * amount * this->decayed_alpha(); }
  static void end_episode() {}

  void pause() const {
    pay([](Int64) { return Doubles{}; }, [](int, Doubles, Doubles) {});
  }

 private:
  // Makes the owed update, and calls use(setting, its new weights, shared(i)) for each vector of features, from the
  // i-th.
  template <class Shared, class Use>
  void pay(Shared shared, Use use) const {
    std::array<Doubles, Count> owed;
    unroll<Count>([&](int k) { owed[k] = broadcast<Doubles>(owed_[k]); });
    const double* before = model_.row_of(owed_row_);
    for (Int64 i = 0; i < model_.width(); i += double_lanes) {
      const auto features = load<Doubles>(before + i);
      const Doubles common = shared(i);
      unroll<Count>([&](int k) {
        const Doubles weights = fused(owed[k], features, load<Doubles>(weights_[k] + i));
        store(weights_[k] + i, weights);
        use(k, weights, common);
      });
    }
  }

  DenseModel model_;
  std::array<double*, setting_lanes> weights_;
  int owed_row_ = 0;
  double trace_amount_ = 0;
  SettingLanes owed_ = 0;
};

}  // namespace qflip::cpu

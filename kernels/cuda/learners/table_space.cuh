// A table without traces. It stays in memory, and a learner's lanes read a state's actions in one go.
#pragma once

#include "kernels/cuda/learners/lane_training.cuh"

namespace qflip::cuda {

// A state has at most Lanes·Each actions.
template <Algorithm A, class Real, int Lanes, int Each>
class TableSpace : public LaneSpace<A, Real, Lanes> {
  using Base = LaneSpace<A, Real, Lanes>;

 public:
  using Base::job;
  using Group = typename Base::Group;
  using Actions = LaneActions<Real, Lanes, Each>;

  // An entry is read as soon as it is known, so that the wait for it overlaps the wait for the transition.
  struct Site {
    int entry;
    double weight;
    double visits;
  };

  static constexpr bool sites_hold_weights = true;
  static constexpr bool changes_one_state = true;

  __device__ TableSpace(Learner<Group>& learner, const LaneJob& /*lanes*/)
      : Base(learner, /*has_table=*/true),
        table_(learner.arrays),
        visits_(kept_in_registers(table_ + learner.job.layout.visits)) {}

  [[nodiscard]] __device__ Site site_of(int entry) const {
    return {entry, table_[entry], job().rules.counts_visits ? visits_[entry] : 0};
  }
  [[nodiscard]] __device__ Site site_of(int /*state*/, int pair) const { return site_of(pair); }

  [[nodiscard]] __device__ Actions actions_at(auto /*vector*/, int state) const {
    return Actions::read(job().world, state, [&](int pair) { return static_cast<Real>(table_[pair]); });
  }

  static __device__ Real value(Weights, const Site& site) { return static_cast<Real>(site.weight); }

  static __device__ Real td_error(const auto& step) {
    return step.cost + step.discount * value(Weights{}, step.next) - value(Weights{}, step.here);
  }

  // Once a step, since it also counts the visit.
  __device__ void descend(Weights, Real amount, const Site& site) {
    amount *= this->shared_step() * this->decay_at(this->may_decay_by_visit() ? static_cast<Real>(site.visits) : 0);
    Group::sync();
    if (this->running && Group::leads()) {
      table_[site.entry] = site.weight + amount;
      if (job().rules.counts_visits) visits_[site.entry] = site.visits + 1;
    }
    Group::sync();
  }

  __device__ void extend_trace(const Site& site, Real amount, Real rho) {
    latest_ = site;
    latest_amount_ = rho * amount;
  }
  __device__ void follow_trace(Real amount) { descend(Weights{}, latest_amount_ * amount, latest_); }

 private:
  double* table_;
  double* visits_;
  Site latest_{};
  Real latest_amount_ = 0;
};

template <Algorithm A, class Real, int Lanes, int Each>
__global__ void __launch_bounds__(learner_block_threads) learn_table(const __grid_constant__ LaneJob job) {
  train_on_lanes<TableSpace<A, Real, Lanes, Each>>(job);
}

}  // namespace qflip::cuda

// Dense features. The weights, the trace and the features of two states are all in registers, `Each` to a lane, so a
// step reads one row of features and writes nothing.
#pragma once

#include "kernels/cuda/learners/lane_training.cuh"

namespace qflip::cuda {

// In control, every pair has its own row of features.
template <Algorithm A, class Real, int Lanes, int Each, bool Traced>
class DenseSpace : public LaneSpace<A, Real, Lanes> {
  using Base = LaneSpace<A, Real, Lanes>;
  using Share = std::array<Real, Each>;

 public:
  using Base::job;
  using Group = typename Base::Group;
  using Actions = LaneActions<Real, Lanes>;
  using Site = Share;

  static constexpr bool changes_one_state = false;

  __device__ DenseSpace(Learner<Group>& learner, const LaneJob& lanes)
      : Base(learner, /*has_table=*/false),
        rows_(kept_in_registers(static_cast<const Run*>(lanes.dense_rows) + Group::member())),
        stores_trace_(Traced && lanes.traced) {
    for_each_stored([](double stored, Real& weight, Real& lost) {
      weight = static_cast<Real>(stored);
      lost = static_cast<Real>(stored - weight);
    });
  }

  [[nodiscard]] __device__ Site site_of(int row) const {
    Site site;
#pragma unroll
    for (int k = 0; k < Each; k += run_length) {
      const Run run = rows_[Int64{row} * (Lanes * Each / run_length) + Int64{k / run_length} * Lanes];
#pragma unroll
      for (int i = 0; i < run_length; ++i) site[k + i] = run.values[i];
    }
    return site;
  }
  [[nodiscard]] __device__ Site site_of(int /*state*/, int pair) const { return site_of(pair); }

  [[nodiscard]] __device__ Actions actions_at(auto /*vector*/, int state) const {
    const int first = job().world.first_pair[state];
    const int last = job().world.first_pair[state + 1] - 1;
    Real own = 0;
    for (int four = 0; first + four <= last; four += 4) {
      std::array<Real, 4> terms;
#pragma unroll
      for (int k = 0; k < 4; ++k) terms[k] = own_dot(weights_.values, site_of(smaller(first + four + k, last)));
      const Real sum = sum_four<Lanes>(terms);
      if (Group::member() >= four) own = sum;
    }
    return Actions::read(job().world, state, [own](int) { return own; });
  }

  template <class Vector, class Direction>
  [[nodiscard]] __device__ Real value(Vector vector, const Direction& direction) {
    return factor_of(direction) * Group::sum(own_dot(of(vector).values, along(direction)));
  }

  [[nodiscard]] __device__ Real td_error(const auto& step) const {
    Share rise;
#pragma unroll
    for (int k = 0; k < Each; ++k) rise[k] = multiply_add(step.discount, step.next[k], -step.here[k]);
    return step.cost + Group::sum(own_dot(weights_.values, rise));
  }

  [[nodiscard]] __device__ Real step_size(const Site& /*site*/) const { return this->shared_step(); }

  template <class Vector, class Direction>
  __device__ void descend(Vector vector, Real amount, const Direction& direction) {
    of(vector).add(amount * factor_of(direction) * this->shared_step(), along(direction));
  }

  __device__ void shrink(Second, Real factor) {
    static_assert(std::is_same_v<Real, double>, "a float cannot tell 1 − ηα from 1");
#pragma unroll
    for (int k = 0; k < Each; ++k) second_.values[k] *= factor;
  }

  __device__ void extend_trace(const Site& site, Real amount, Real rho) {
#pragma unroll
    for (int k = 0; k < Each; ++k)
      trace_[k] = Traced ? multiply_add(rho * amount, site[k], rho * fade_ * trace_[k]) : site[k];
    fade_ = Traced ? 1 : rho * amount;
  }

  [[nodiscard]] __device__ Real overlap(const Site& site) const {
    return Traced ? fade_ * Group::sum(own_dot(trace_, site)) : 0;
  }

  __device__ void follow_trace(Real amount) { add_trace(amount * this->shared_step()); }

  __device__ void add_trace(Real amount) {
    weights_.add(amount * fade_, trace_);
    fade_trace();
  }

  __device__ void fade_trace() { fade_ *= this->trace_decay(); }
  __device__ void clear_trace(bool due) { fade_ = due ? 0 : fade_; }

  __device__ void pause(bool due) {
    if (!due) return;
#pragma unroll
    for (int k = 0; k < Each; ++k) trace_[k] *= fade_;
    fade_ = 1;
    for_each_stored([](double& stored, Real weight, Real lost) {
      stored = std::is_same_v<Real, double> ? weight : double{weight} + lost;
    });
  }

 private:
  // What one instruction loads. Neighbouring lanes have neighbouring runs.
  static constexpr int run_length = 16 / sizeof(Real);
  struct alignas(16) Run {
    std::array<Real, run_length> values;
  };

  struct Learned {
    Share values{};
    Share lost{};

    __device__ void add(Real factor, const Share& direction) {
#pragma unroll
      for (int k = 0; k < Each; ++k) add_compensated(values[k], lost[k], factor, direction[k]);
    }
  };

  // In two halves, which do not wait for each other.
  static __device__ Real own_dot(const Share& a, const Share& b) {
    std::array<Real, 2> sums = {a[0] * b[0], a[1] * b[1]};
#pragma unroll
    for (int k = 2; k < Each; ++k) sums[k % 2] = multiply_add(a[k], b[k], sums[k % 2]);
    return sums[0] + sums[1];
  }

  __device__ Learned& of(Weights) { return weights_; }
  __device__ Learned& of(Second) { return second_; }

  // A direction is factor_of(direction)·along(direction).
  static __device__ Real factor_of(const Site& /*site*/) { return 1; }
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): a site is a member of the step, which outlives the call
  static __device__ const Share& along(const Site& site) { return site; }
  [[nodiscard]] __device__ Real factor_of(Trace) const { return fade_; }
  [[nodiscard]] __device__ const Share& along(Trace) const { return trace_; }

  // Calls visit(its place in the learner's arrays, value, lost) for this lane's part of each vector.
  template <class Visit>
  __device__ void for_each_stored(Visit visit) {
#pragma unroll
    for (int k = 0; k < Each; ++k) {
      const int column = (k / run_length * Lanes + Group::member()) * run_length + k % run_length;
      if (column >= job().features.stride) continue;
      double* stored = this->learner_.arrays + column;
      visit(*stored, weights_.values[k], weights_.lost[k]);
      if (Rule<A>::second != SecondWeights::none)
        visit(stored[job().layout.second], second_.values[k], second_.lost[k]);
      Real dropped = 0;
      if (stores_trace_) visit(stored[job().layout.trace], trace_[k], dropped);
    }
  }

  const Run* rows_;
  bool stores_trace_;
  Learned weights_;
  Learned second_;
  Share trace_{};  // z is fade_ times this
  Real fade_ = 1;
};

template <Algorithm A, class Real, int Lanes, int Each, bool Traced>
__global__ void __launch_bounds__(learner_block_threads) learn_dense(const __grid_constant__ LaneJob job) {
  train_on_lanes<DenseSpace<A, Real, Lanes, Each, Traced>>(job);
}

}  // namespace qflip::cuda

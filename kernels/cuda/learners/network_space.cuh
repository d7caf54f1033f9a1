// The network of kernels/learn/models.hpp, without traces. A warp is a learner, and a lane has every 32nd hidden unit,
// so no lane touches another's weights. With dense inputs the first layer lives in shared memory.
#pragma once

#include "kernels/cuda/learners/lane_training.cuh"

namespace qflip::cuda {

// The activations, and then the first layer. That takes 8 bytes a weight, as a double or as a compensated float.
constexpr Int64 network_shared_bytes(int dense_stride, int hidden) {
  return 8 * (1 + Int64{dense_stride}) * round_up(hidden, 32);
}

template <Algorithm A, class Real>
class NetworkSpace : public LaneSpace<A, Real, 32> {
  using Base = LaneSpace<A, Real, 32>;

 public:
  using Base::job;
  using Group = typename Base::Group;
  using Actions = LaneActions<Real, 32>;
  using Site = qflip::Site;

  static constexpr bool changes_one_state = false;
  static constexpr bool replays = true;

  __device__ NetworkSpace(Learner<Group>& learner, const LaneJob& lanes)
      : Base(learner, /*has_table=*/false),
        dense_rows_(static_cast<const Four<Real>*>(lanes.dense_rows)),
        weights_{learner.arrays, learner.job.rules.hidden},
        activations_(static_cast<Real*>(dynamic_shared())) {
    for_each_shared([&](int input, int unit, Real& weight, Real& lost) {
      const double stored = input < job().features.columns ? weights_[input][unit] : 0;
      weight = static_cast<Real>(stored);
      if (is_mixed) lost = static_cast<Real>(stored - weight);
    });
  }

  static __device__ Site site_of(int state) { return {state}; }
  [[nodiscard]] __device__ Site site_of(int state, int pair) const { return pair_site<DenseModel>(job(), state, pair); }

  // With an output for each action, they share the hidden layer.
  template <class Vector>
  [[nodiscard]] __device__ Actions actions_at(Vector /*vector*/, int state) const {
    const bool is_copy = std::is_same_v<Vector, Target> && job().rules.target_period > 0;
    const Rows<double> weights{weights_.data + (is_copy ? job().layout.second : 0), hidden()};
    const int first = job().world.first_pair[state];
    Real own = 0;
    for (int pair = first; pair < job().world.first_pair[state + 1]; ++pair) {
      const Site site = site_of(state, pair);
      if (pair == first || job().features.copies == 0) activate(weights, site.row);
      const Real found = output(weights, site.block);
      if (pair - first == Group::member()) own = found;
    }
    return Actions::read(job().world, state, [own](int) { return own; });
  }

  [[nodiscard]] __device__ Real value(Weights, Site site) const {
    activate(weights_, site.row);
    return output(weights_, site.block);
  }

  // Both states go through the first layer in one reading of it.
  [[nodiscard]] __device__ Real td_error(const auto& step) const {
    Real rise = 0;
    for_each_unit([&](int unit) {
      const auto [here, next] = hidden_values<2>(weights_, unit, {step.here.row, step.next.row});
      activations_[unit] = here;
      rise += step.discount * output_term(weights_, 0, unit, next) - output_term(weights_, 0, unit, here);
    });
    return step.cost + Group::sum(rise);
  }

  // At the site that was valued last.
  __device__ void descend(Weights, Real amount, Site site) {
    amount *= this->shared_step();
    for_each_unit([&](int unit) {
      double* outputs = weights_[output_row(site.block)];
      const Real activation = activations_[unit];
      const Real change = amount * static_cast<Real>(outputs[unit]) * (1 - square(activation));
      outputs[unit] += amount * activation;
      if (unit == 0) outputs[hidden()] += amount;
      weights_[job().features.columns][unit] += change;
      if (dense_rows_ == nullptr)
        return sparse_inputs().for_each_feature(
            site.row, [&](int input, double x) { weights_[input][unit] += change * static_cast<Real>(x); });
      Real* shared = first_layer(unit);
      Real* lost = shared + lost_offset();
      for (int four = 0; four < fours(); ++four) {
        const Four<Real> x = dense_rows_[Int64{site.row} * fours() + four];
#pragma unroll
        for (int k = 0; k < 4; ++k)
          add_compensated(shared[Int64{32} * (4 * four + k)], lost[Int64{32} * (4 * four + k)], change, x[k]);
      }
    });
  }

  __device__ void extend_trace(Site site, Real amount, Real rho) {
    latest_ = site;
    latest_amount_ = rho * amount;
  }
  __device__ void follow_trace(Real amount) { descend(Weights{}, latest_amount_ * amount, latest_); }

  __device__ void copy(Second, Weights) {
    pause(true);
    for_each_unit([&](int unit) {
      for (int row = 0; row < job().shape.rows; ++row) weights_[row][job().layout.second + unit] = weights_[row][unit];
    });
  }

  __device__ void pause(bool /*due*/) {
    for_each_shared([&](int input, int unit, Real& weight, Real& lost) {
      if (input < job().features.columns) weights_[input][unit] = is_mixed ? double{weight} + lost : weight;
    });
  }

 private:
  static constexpr bool is_mixed = std::is_same_v<Real, float>;

  [[nodiscard]] __device__ int hidden() const { return job().rules.hidden; }
  [[nodiscard]] __device__ int fours() const { return job().features.stride / 4; }
  [[nodiscard]] __device__ SparseModel sparse_inputs() const { return {{}, job().features}; }
  [[nodiscard]] __device__ int output_row(int block) const {
    return NetworkModel<SparseModel>{sparse_inputs(), hidden()}.output_row(block);
  }

  // A unit's weights are 32 apart, so that the lanes meet different banks. What floats have lost comes after them all.
  [[nodiscard]] __device__ Real* first_layer(int unit) const {
    return activations_ + (round_up(hidden(), 32) + (unit - Group::member()) * job().features.stride + Group::member());
  }
  [[nodiscard]] __device__ int lost_offset() const {
    return is_mixed ? round_up(hidden(), 32) * job().features.stride : 0;
  }

  template <class Visit>
  __device__ void for_each_unit(Visit visit) const {
#pragma unroll 1
    for (int unit = Group::member(); unit < hidden(); unit += 32) visit(unit);
  }

  // Calls visit(input, unit, weight, lost) for this lane's part of the shared memory.
  template <class Visit>
  __device__ void for_each_shared(Visit visit) const {
    if (dense_rows_ == nullptr) return;
    for_each_unit([&](int unit) {
      Real* shared = first_layer(unit);
      for (int input = 0; input < job().features.stride; ++input, shared += 32)
        visit(input, unit, *shared, shared[lost_offset()]);
    });
  }

  // A unit's activation at each of some rows of the features.
  template <int Count>
  [[nodiscard]] __device__ std::array<Real, Count> hidden_values(Rows<double> weights, int unit,
                                                                 std::array<int, Count> rows) const {
    std::array<Real, Count> sums{};
    if (dense_rows_ == nullptr) {
#pragma unroll
      for (int i = 0; i < Count; ++i) {
        sparse_inputs().for_each_feature(rows[i], [&](int input, double x) {
          sums[i] = multiply_add(static_cast<Real>(weights[input][unit]), static_cast<Real>(x), sums[i]);
        });
      }
    } else if (rule_has<A, Trait::target_period> && weights.data != weights_.data) {
      // The rows after the last input, which the padding of x meets with zeros, may not all exist.
      const int last = job().features.columns;
      add_dense<Count>(rows, sums, [&](int input) { return static_cast<Real>(weights[smaller(input, last)][unit]); });
    } else {
      add_dense<Count>(rows, sums, [shared = first_layer(unit)](int input) { return shared[32 * input]; });
    }
    const auto bias = static_cast<Real>(weights[job().features.columns][unit]);
#pragma unroll
    for (int i = 0; i < Count; ++i) {
      if constexpr (is_mixed) {
        sums[i] = std::tanh(sums[i] + bias);
      } else {
        sums[i] = portable_tanh(sums[i] + bias);
      }
    }
    return sums;
  }

  template <int Count, class Weight>
  __device__ void add_dense(std::array<int, Count> rows, std::array<Real, Count>& sums, Weight weight) const {
    for (int four = 0; four < fours(); ++four) {
      const std::array<Real, 4> w = {weight(4 * four), weight(4 * four + 1), weight(4 * four + 2),
                                     weight(4 * four + 3)};
#pragma unroll
      for (int i = 0; i < Count; ++i) {
        const Four<Real> x = dense_rows_[Int64{rows[i]} * fours() + four];
#pragma unroll
        for (int k = 0; k < 4; ++k) sums[i] = multiply_add(w[k], x[k], sums[i]);
      }
    }
  }

  __device__ void activate(Rows<double> weights, int row) const {
    for_each_unit([&](int unit) { activations_[unit] = hidden_values<1>(weights, unit, {row})[0]; });
  }

  // Unit 0 brings the output's bias.
  [[nodiscard]] __device__ Real output_term(Rows<double> weights, int block, int unit, Real activation) const {
    const double* outputs = weights[output_row(block)];
    return static_cast<Real>(outputs[unit]) * activation + (unit == 0 ? static_cast<Real>(outputs[hidden()]) : 0);
  }

  [[nodiscard]] __device__ Real output(Rows<double> weights, int block) const {
    Real sum = 0;
    for_each_unit([&](int unit) { sum += output_term(weights, block, unit, activations_[unit]); });
    return Group::sum(sum);
  }

  const Four<Real>* dense_rows_;  // null if the inputs are sparse
  Rows<double> weights_;
  Real* activations_;
  Site latest_{0};
  Real latest_amount_ = 0;
};

template <Algorithm A, class Real>
__global__ void __launch_bounds__(32, 1) learn_network(const __grid_constant__ LaneJob job) {
  train_on_lanes<NetworkSpace<A, Real>>(job);
}

}  // namespace qflip::cuda

// One descent of E₂. Short gradient steps (Sabes's Eq. 8) pick the basin. They stall where the least value lies on the
// edge between two policy cones, so BFGS with a weak Wolfe search finishes; it follows such edges (Lewis and Overton,
// 2013).
#pragma once

#include "kernels/landscape/job.hpp"
#include "kernels/random/distributions.hpp"

namespace qflip {

struct DescentState {
  double error;
  int iteration;
  int failures;  // line searches in a row that gained nothing

  [[nodiscard]] QFLIP_HOST_DEVICE bool stopped() const { return failures == 2; }
};

struct LandscapeView {
  Uint64 seed;
  int states;
  int pairs;
  int stride;
  int columns;
  const int* first_pair;
  const double* costs;
  const int* first_successor;
  const Link* successors;
  const int* first_arrival;
  const Link* arrivals;
  const double* features;
  double start_scale;
  double safe_step;
  DescentState* progress;
  Rows<double> small;  // six vectors of `columns`, the weights first, and then the inverse Hessian
  Rows<double> large;  // three of `stride`, and then one of `states`
};

template <class Team>
class BellmanDescent {
 public:
  static constexpr int gradient_steps = 100;

  QFLIP_KERNEL BellmanDescent(Team& team, const LandscapeView& view, int index)
      : team_(team), view_(view), small_{view.small[index], view.columns}, large_{view.large[index], view.stride} {}

  QFLIP_KERNEL DescentState start(Int64 number) const {
    const RandomStream stream(view_.seed, Purpose::descent_start, number);
    each([&](int j) { weights()[j] = view_.start_scale * normal_doubles(stream[j])[0]; });
    forget_curvature();
    return {evaluate(weights(), gradient()), 0, 0};
  }

  QFLIP_KERNEL void step(DescentState& state) const {
    if (state.iteration++ < gradient_steps) {
      each([&](int j) { weights()[j] -= view_.safe_step * gradient()[j]; });
      state.error = evaluate(weights(), gradient());
      return;
    }
    apply_inverse_hessian(gradient(), direction(), -1);
    const double before = state.error;
    const bool curved = search_line(state.error);
    if (curved) learn_curvature();
    if (state.error < before) {
      each([&](int j) {
        weights()[j] = trial()[j];
        gradient()[j] = trial_gradient()[j];
      });
    }
    const bool gained = state.error < before * (1 - 1e-15) && state.error > 1e-30 * square(view_.start_scale);
    state.failures = gained ? 0 : state.failures + 1;
    if (!gained) forget_curvature();
  }

 private:
  [[nodiscard]] QFLIP_KERNEL double* weights() const { return small_[0]; }
  [[nodiscard]] QFLIP_KERNEL double* gradient() const { return small_[1]; }
  [[nodiscard]] QFLIP_KERNEL double* direction() const { return small_[2]; }
  [[nodiscard]] QFLIP_KERNEL double* trial() const { return small_[3]; }
  [[nodiscard]] QFLIP_KERNEL double* trial_gradient() const { return small_[4]; }
  [[nodiscard]] QFLIP_KERNEL double* spare() const { return small_[5]; }
  [[nodiscard]] QFLIP_KERNEL double* inverse_hessian(int row) const { return small_[6 + row]; }

  template <class Body>
  QFLIP_KERNEL void each(Body body) const {
    team_.sync();
    team_.for_each(view_.columns, body);
    team_.sync();
  }

  QFLIP_KERNEL double inner(const double* a, const double* b) const {
    return team_.sum(view_.columns, [=](int j) { return a[j] * b[j]; });
  }

  QFLIP_KERNEL void forget_curvature() const {
    each([&](int j) {
      for (int i = 0; i < view_.columns; ++i) inverse_hessian(i)[j] = i == j ? view_.safe_step : 0.0;
    });
  }

  QFLIP_KERNEL void apply_inverse_hessian(const double* vector, double* product, double factor) const {
    each([&](int j) {
      double sum = 0;
      for (int i = 0; i < view_.columns; ++i) sum += inverse_hessian(i)[j] * vector[i];
      product[j] = factor * sum;
    });
  }

  // Leaves the best point found in trial(), and lowers `error` to its value. Returns whether the slope has flattened.
  QFLIP_KERNEL bool search_line(double& error) const {
    const double before = error;
    const double slope = inner(gradient(), direction());
    const auto try_length = [&](double length) {
      each([&](int j) { trial()[j] = weights()[j] + length * direction()[j]; });
      return evaluate(trial(), trial_gradient());
    };
    double low = 0;
    double high = INFINITY;
    double length = 1;
    for (int attempt = 0; attempt < 50 && -slope * length > 1e-17 * before; ++attempt) {
      const double value = try_length(length);
      if (!(value < before + 1e-4 * length * slope)) {
        high = length;
      } else if (inner(trial_gradient(), direction()) < 0.9 * slope) {
        low = length;
      } else {
        error = value;
        return true;
      }
      length = high < INFINITY ? (low + high) / 2 : 2 * low;
    }
    if (low > 0) error = try_length(low);
    return false;
  }

  // The BFGS update. It overwrites the old gradient with its change, and the direction with the step.
  QFLIP_KERNEL void learn_curvature() const {
    double* moved = direction();
    double* change = gradient();
    each([&](int j) {
      moved[j] = trial()[j] - weights()[j];
      change[j] = trial_gradient()[j] - change[j];
    });
    const double curvature = inner(moved, change);
    if (!(curvature > 0)) return;
    apply_inverse_hessian(change, spare(), 1 / curvature);
    const double stretch = (1 + inner(change, spare())) / curvature;
    each([&](int j) {
      for (int i = 0; i < view_.columns; ++i)
        inverse_hessian(i)[j] += stretch * moved[i] * moved[j] - moved[i] * spare()[j] - spare()[i] * moved[j];
    });
  }

  // Returns E₂, and writes its gradient.
  QFLIP_KERNEL double evaluate(const double* point, double* slopes) const {
    const Rows<const double> features{view_.features, view_.stride};
    double* q = large_[0];
    double* residual = large_[1];
    double* sensitivity = large_[2];  // ∂E₂/∂Q̂
    double* least = large_[3];
    team_.for_each(view_.stride, [=](int pair) { q[pair] = sensitivity[pair] = 0; });
    for (int j = 0; j < view_.columns; ++j) team_.add_multiple(view_.stride, q, point[j], features[j]);
    team_.sync();
    team_.for_each(view_.states, [&](int state) {
      double value = INFINITY;
      for (int pair = view_.first_pair[state]; pair < view_.first_pair[state + 1]; ++pair)
        value = smaller(value, q[pair]);
      least[state] = value;
    });
    team_.sync();
    const double sq_residual = team_.sum(view_.pairs, [&](int pair) {
      double value = q[pair] - view_.costs[pair];
      for (int k = view_.first_successor[pair]; k < view_.first_successor[pair + 1]; ++k)
        value -= view_.successors[k].weight * least[view_.successors[k].index];
      sensitivity[pair] = residual[pair] = value;
      return square(value);
    });
    team_.for_each(view_.states, [&](int state) {
      double pull = 0;
      for (int k = view_.first_arrival[state]; k < view_.first_arrival[state + 1]; ++k)
        pull += view_.arrivals[k].weight * residual[view_.arrivals[k].index];
      int greedy = -1;
      for (int pair = view_.first_pair[state]; pair < view_.first_pair[state + 1]; ++pair)
        greedy = q[pair] == least[state] ? pair : greedy;
      if (greedy >= 0) sensitivity[greedy] -= pull;
    });
    team_.sync();
    for (int j = 0; j < view_.columns; ++j) {
      const double slope = team_.dot(view_.stride, features[j], sensitivity);
      if (team_.leads()) slopes[j] = slope;
    }
    team_.sync();
    return sq_residual / 2;
  }

  Team& team_;
  const LandscapeView& view_;
  Rows<double> small_;
  Rows<double> large_;
};

}  // namespace qflip

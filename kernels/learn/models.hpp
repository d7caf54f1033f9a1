// Value functions. Each gives value(team, site, w), and its gradient as calls of emit(row, lane → derivative).
// A thread meets the same lanes of every row in every loop, so reading and writing parameters needs no barrier.
#pragma once

#include "kernels/learn/job.hpp"
#include "kernels/random/distributions.hpp"

namespace qflip {

struct FeatureView {
  int columns;
  int stride;
  int copies;
  int ones;  // if not 0, every row is this many ones
  const int* first_entry;
  const int* column;
  const double* values;
};

// A direction that is stored, and not computed lane by lane.
template <class Real>
struct StoredLanes {
  const Real* values;

  QFLIP_HOST_DEVICE Real operator()(int lane) const { return values[lane]; }
};

// What the models that one thread runs alone have in common.
struct SoloModel {
  static constexpr bool cooperative = false;
  static constexpr bool sparse = true;

  static QFLIP_HOST_DEVICE constexpr int width() { return 1; }

  template <class Team, class Body>
  static QFLIP_KERNEL void each_lane(Team& /*team*/, Body body) {
    body(0);
  }
};

struct TabularModel : SoloModel {
  template <class Team, class Real>
  static QFLIP_KERNEL Real value(Team& /*team*/, Site site, const Real* weights) {
    return weights[site.row];
  }

  template <class Emit>
  static QFLIP_KERNEL void gradient(Site site, Emit emit) {
    emit(site.row, [](int) { return 1.0; });
  }
};

// The copies of one feature's weight are adjacent, since a step reads them all.
struct SparseModel : SoloModel {
  FeatureView features;

  [[nodiscard]] QFLIP_HOST_DEVICE int place(Site site, int column) const {
    return column * larger(features.copies, 1) + site.block;
  }
  [[nodiscard]] QFLIP_HOST_DEVICE int column_of(int place) const { return place / larger(features.copies, 1); }

  template <class Visit>
  QFLIP_KERNEL void for_each_feature(int row, Visit visit) const {
    const int end = features.first_entry[row + 1];
    for (int k = features.first_entry[row]; k < end; ++k) visit(features.column[k], features.values[k]);
  }

  // Of φ(row) − γ·φ(next). A feature may come twice.
  template <class Visit>
  QFLIP_KERNEL void for_each_difference(int row, int next, double gamma, Visit visit) const {
    for_each_feature(row, visit);
    for_each_feature(next, [&](int j, double x) { visit(j, -gamma * x); });
  }

  template <class Team, class Real>
  QFLIP_KERNEL Real value(Team& /*team*/, Site site, const Real* weights) const {
    Real sum = 0;
    for_each_feature(site.row, [&](int j, double x) { sum += weights[place(site, j)] * x; });
    return sum;
  }

  template <class Emit>
  QFLIP_KERNEL void gradient(Site site, Emit emit) const {
    for_each_feature(site.row, [&](int j, double x) { emit(place(site, j), [x](int) { return x; }); });
  }
};

struct DenseModel {
  static constexpr bool cooperative = true;
  static constexpr bool sparse = false;

  FeatureView features;

  [[nodiscard]] QFLIP_HOST_DEVICE int width() const { return features.stride; }
  [[nodiscard]] QFLIP_HOST_DEVICE const double* row_of(int row) const { return features.values + Int64{row} * width(); }
  [[nodiscard]] QFLIP_HOST_DEVICE int place(Site site, int column) const { return site.block * width() + column; }
  [[nodiscard]] QFLIP_HOST_DEVICE int column_of(int place) const { return place % width(); }

  template <class Team, class Body>
  QFLIP_KERNEL void each_lane(Team& team, Body body) const {
    team.for_each(width(), body);
  }

  template <class Visit>
  QFLIP_KERNEL void for_each_feature(int row, Visit visit) const {
    for (int j = 0; j < features.columns; ++j) visit(j, row_of(row)[j]);
  }

  template <class Visit>
  QFLIP_KERNEL void for_each_difference(int row, int next, double gamma, Visit visit) const {
    for_each_feature(row, [&](int j, double x) { visit(j, x - gamma * row_of(next)[j]); });
  }

  template <class Team>
  QFLIP_KERNEL double value(Team& team, Site site, const double* weights) const {
    return team.dot(width(), weights + Int64{site.block} * width(), row_of(site.row));
  }

  // V(row) − γ·V(next), in one pass.
  template <class Team>
  QFLIP_KERNEL double fall(Team& team, int row, int next, double gamma, const double* weights) const {
    return team.dot(width(), weights, row_of(row), -gamma, row_of(next));
  }

  template <class Emit>
  QFLIP_KERNEL void gradient(Site site, Emit emit) const {
    emit(site.block, StoredLanes<double>{row_of(site.row)});
  }
};

QFLIP_HOST_DEVICE double portable_tanh(double x) { return 1 - 2 / (portable_exp(2 * x) + 1); }

// V = c + Σₕ vₕ·tanh(bₕ + Σⱼ Wⱼₕ·φⱼ), with a c and a v for each copy. The gradient is at the site of the latest call of
// value().
template <class Input>
struct NetworkModel {
  static constexpr bool cooperative = true;
  static constexpr bool sparse = Input::sparse;

  Input input;
  int hidden;
  double* activation = nullptr;
  double* slope = nullptr;  // ∂V/∂bₕ

  [[nodiscard]] QFLIP_HOST_DEVICE int width() const { return hidden; }
  [[nodiscard]] QFLIP_HOST_DEVICE int output_row(int block) const { return input.features.columns + 1 + 2 * block; }

  template <class Team, class Body>
  QFLIP_KERNEL void each_lane(Team& team, Body body) const {
    team.for_each(hidden, body);
  }

  template <class Team>
  QFLIP_KERNEL double value(Team& team, Site site, const double* weights) const {
    activate(team, site.row, weights);
    const double* output = weights + Int64{output_row(site.block)} * hidden;
    each_lane(team, [=, sums = activation, slopes = slope](int h) { slopes[h] = output[h] * (1 - square(sums[h])); });
    return output_of(team, site.block, weights);
  }

  // Works out the hidden layer, which all the copies share.
  template <class Team>
  QFLIP_KERNEL void activate(Team& team, int input_row, const double* weights) const {
    const Rows<const double> rows{weights, hidden};
    const double* bias = rows[input.features.columns];
    double* sums = activation;
    team.combine_rows(hidden, bias, sums,
                      [&](auto add) { input.for_each_feature(input_row, [&](int j, double x) { add(x, rows[j]); }); });
    each_lane(team, [=](int h) { sums[h] = portable_tanh(sums[h]); });
  }

  template <class Team>
  QFLIP_KERNEL double output_of(Team& team, int block, const double* weights) const {
    const double* output = weights + Int64{output_row(block)} * hidden;
    const double* output_bias = output + hidden;  // c is its lane 0; the others stay zero
    const double* sums = activation;
    return team.sum(hidden, [=](int h) { return output[h] * sums[h] + output_bias[h]; });
  }

  template <class Emit>
  QFLIP_KERNEL void gradient(Site site, Emit emit) const {
    const double* slopes = slope;
    input.for_each_feature(site.row, [&](int j, double x) { emit(j, [=](int h) { return x * slopes[h]; }); });
    emit(input.features.columns, [=](int h) { return slopes[h]; });
    emit(output_row(site.block), [sums = activation](int h) { return sums[h]; });
    emit(output_row(site.block) + 1, [](int h) { return h == 0 ? 1.0 : 0.0; });
  }
};

template <class Model>
inline constexpr bool is_network = false;
template <class Input>
inline constexpr bool is_network<NetworkModel<Input>> = true;

template <class Model>
QFLIP_HOST_DEVICE Model with_workspace(Model model, double* work) {
  if constexpr (is_network<Model>) {
    model.activation = work;
    model.slope = work + model.hidden;
  }
  return model;
}

// Input and output weights start small and random, and the biases at zero.
QFLIP_HOST_DEVICE double first_network_weight(const LearnerRules& rules, int inputs, Int64 agent, int index) {
  const int past_inputs = index / rules.hidden - inputs;
  if (past_inputs >= 0 && past_inputs % 2 == 0) return 0;
  const double normal = normal_doubles(RandomStream(rules.seed, Purpose::network_weights, agent)[index])[0];
  return normal * (past_inputs > 0 ? 0.1 / std::sqrt(static_cast<double>(rules.hidden)) : rules.input_scale);
}

}  // namespace qflip

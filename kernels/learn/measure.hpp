// The kernels that measure each learner of a wave at a point, and tally the learners of each setting.
#pragma once

#include "kernels/learn/learner.hpp"
#include "kernels/parallel/launch.hpp"

namespace qflip {

struct BellmanView {
  int rows;
  Int64 agents;
  const int* first_entry;
  const int* column;
  const double* values;
  const double* target;
};

struct ErrorMeasure {
  const Probe* probes;
  int count;
  const double* fixed_points;
  double sq_error_floor;
  double divergence_limit;
  BellmanView bellman;
};

// NaN stands for "does not count". The sums are over the points so far.
struct LearnerReading {
  double rmse;
  double distance;
  double episode_cost;
  double rmspbe;
  double rmse_sum;
  double rmse_count;
  double cost_sum;
  double cost_count;

  [[nodiscard]] QFLIP_HOST_DEVICE bool counts() const { return rmse >= 0; }
  [[nodiscard]] QFLIP_HOST_DEVICE double rmse_run() const { return counts() ? rmse_sum / rmse_count : NAN; }
  [[nodiscard]] QFLIP_HOST_DEVICE double episode_cost_run() const { return counts() ? cost_sum / cost_count : NAN; }
};

struct SquaredErrors {
  double from_truth;
  double from_fixed_point;

  QFLIP_HOST_DEVICE SquaredErrors& operator+=(const SquaredErrors& other) {
    from_truth += other.from_truth;
    from_fixed_point += other.from_fixed_point;
    return *this;
  }
};

// Σ term(k). A team shares out the terms, unless it works on each one together.
template <bool Together, class Team, class Term>
QFLIP_KERNEL auto sum_terms(Team& team, int count, Term term) {
  if constexpr (Together) {
    decltype(term(0)) total{};
    for (int k = 0; k < count; ++k) total += term(k);
    return total;
  } else {
    return team.sum(count, term);
  }
}

// A row that has every column needs no look-ups.
template <class Team>
QFLIP_KERNEL double bellman_error(Team& team, const BellmanView& form, int columns, const double* weights) {
  const auto term = [&](int row, auto& summer) {
    const int first = form.first_entry[row];
    const int count = form.first_entry[row + 1] - first;
    const double* values = form.values + first;
    const int* column = form.column + first;
    const double product = count == columns ? summer(count, [=](int j) { return values[j] * weights[j]; })
                                            : summer(count, [=](int k) { return values[k] * weights[column[k]]; });
    return square(product - form.target[row]);
  };
  const auto alone = [&](int count, auto product) { return sum_terms<true>(team, count, product); };
  const auto shared = [&](int count, auto product) { return team.sum(count, product); };
  const bool has_long_rows = form.first_entry[form.rows] / 32 >= form.rows;
  return std::sqrt(has_long_rows ? sum_terms<true>(team, form.rows, [&](int row) { return term(row, shared); })
                                 : team.sum(form.rows, [&](int row) { return term(row, alone); }));
}

// `readings` must hold those of the point before, or zeros. A network's values at the probes go to `values`.
template <class Backend, class Model>
void measure_learners(Backend& backend, LearnView job, Model model, Wave wave, ErrorMeasure measure,
                      Rows<double> weights, LearnerReading* readings, Rows<double> values) {
  const Grid grid{wave.learners(), Model::cooperative ? divide_up(job.shape.width, 8) : measure.count};
  backend.launch(grid, [=] QFLIP_KERNEL(auto& team, int learner, int) {
    const Model own = with_workspace(model, job.arrays[learner] + job.layout.work);
    const int fixed_point = job.settings[wave.setting_of(learner)].fixed_point;
    const SquaredErrors errors = sum_terms<Model::cooperative>(team, measure.count, [&](int k) {
      const Probe& probe = measure.probes[k];
      const double value = own.value(team, probe.site, weights[learner]);
      if (is_network<Model> && team.leads()) values[learner][k] = value;
      const double settled = fixed_point < 0 ? NAN : measure.fixed_points[Int64{fixed_point} * measure.count + k];
      return SquaredErrors{probe.weight * square(value - probe.truth), probe.weight * square(value - settled)};
    });
    const double rmspbe = wave.agent_of(learner) < measure.bellman.agents
                              ? bellman_error(team, measure.bellman, job.features.columns, weights[learner])
                              : NAN;
    if (!team.leads()) return;
    LearnerState& state = job.states[learner];
    LearnerReading reading = readings[learner];
    reading.rmse = std::sqrt(measure.sq_error_floor + errors.from_truth);
    reading.distance = std::sqrt(errors.from_fixed_point);
    reading.episode_cost = state.finished_cost / state.finished_episodes;
    reading.rmspbe = rmspbe;
    if (state.steps > 0) {
      reading.rmse_sum += reading.rmse;
      reading.rmse_count += 1;
    }
    if (state.finished_episodes > 0) {
      reading.cost_sum += reading.episode_cost;
      reading.cost_count += 1;
    }
    state.diverged = state.diverged || !(reading.rmse <= measure.divergence_limit);
    if (state.diverged) reading.rmse = reading.distance = reading.episode_cost = reading.rmspbe = NAN;
    readings[learner] = reading;
    state.finished_cost = state.finished_episodes = 0;
  });
}

// Least squares solves afresh from its data. So a huge solution, as when a loop is seen before any way out of it, says
// nothing about the next one, and a learner goes on unless its error has overflowed.
template <class Backend>
void revive_learners(Backend& backend, LearnView job, int learners, const LearnerReading* readings) {
  backend.launch({learners, 1}, [=] QFLIP_KERNEL(auto& team, int learner, int) {
    if (team.leads() && readings[learner].rmse_sum < largest_error) job.states[learner].diverged = false;
  });
}

template <class Backend>
void tally_readings(Backend& backend, Wave wave, const LearnerReading* readings, PointTally* tallies) {
  backend.launch({wave.settings, wave.agents}, [=] QFLIP_KERNEL(auto& team, int setting, int) {
    const LearnerReading* own = readings + Int64{setting} * wave.agents;
    const PointTally tally{spread_of(team, wave.agents, [own](int i) { return own[i].rmse; }),
                           spread_of(team, wave.agents, [own](int i) { return own[i].distance; }),
                           spread_of(team, wave.agents, [own](int i) { return own[i].episode_cost; }),
                           spread_of(team, wave.agents, [own](int i) { return own[i].rmspbe; }),
                           spread_of(team, wave.agents, [own](int i) { return own[i].rmse_run(); }),
                           spread_of(team, wave.agents, [own](int i) { return own[i].episode_cost_run(); })};
    if (team.leads()) tallies[setting] = tally;
  });
}

// Tallies each of the first tallies.stride columns of the learners' rows.
template <class Backend>
void tally_columns(Backend& backend, LearnView job, Wave wave, Rows<double> rows, Rows<RunningVariance> tallies) {
  const Grid grid{wave.settings, wave.agents, static_cast<int>(tallies.stride)};
  backend.launch(grid, [=] QFLIP_KERNEL(auto& team, int setting, int index) {
    const RunningVariance spread = spread_of(team, wave.agents, [&](int agent) {
      const int learner = setting * wave.agents + agent;
      return job.states[learner].diverged ? NAN : rows[learner][index];
    });
    if (team.leads()) tallies[setting][index] = spread;
  });
}

}  // namespace qflip

// The kernels of a wave of learners: start them, advance them, measure them, and tally.
#pragma once

#include "kernels/learn/control.hpp"
#include "kernels/learn/least_squares_td.hpp"
#include "kernels/learn/prediction.hpp"
#include "kernels/parallel/launch.hpp"

namespace qflip {

// The arrays must hold zeros.
template <class Backend>
void start_learners(Backend& backend, LearnView job, Wave wave) {
  const bool least_squares = is_least_squares(job.algorithm);
  backend.launch({wave.learners(), job.shape.size()}, [=] QFLIP_KERNEL(auto& team, int learner, int) {
    const Int64 agent = wave.agent_of(learner);
    double* arrays = job.arrays[learner];
    if (job.rules.hidden > 0) {
      team.for_each(job.shape.size(), [&](int i) { arrays[i] = first_network_weight(job.rules, job.shape, agent, i); });
    }
    if (least_squares) {
      const LeastSquaresArrays sums(job, arrays);
      team.for_each(job.features.columns, [&](int j) {
        sums.matrix[j][j] = job.ridge[j];
        if (job.algorithm == Algorithm::rlstd) sums.inverse[j][j] = 1 / job.ridge[j];
      });
    }
    if (!team.leads()) return;
    const RandomBlock bits = RandomStream(job.rules.seed, Purpose::experience, agent)[0];
    job.states[learner] = {.state = job.world.first_state(job.rules.iid, bits)};
  });
}

// Adds to `unfinished` the learners that ran out of budget before their clock read `target`.
template <template <class, class> class Rule, bool Cooperative, class Backend, class Model>
void advance_learners(Backend& backend, LearnView job, Model model, Wave wave, Int64 target, int budget,
                      Uint64* unfinished) {
  const ResidentGrid grid{wave.learners(), is_least_squares(job.algorithm) ? job.shape.size() : job.shape.width,
                          job.layout.size};
  backend.template launch_resident<Cooperative>(grid, [=] QFLIP_KERNEL(auto& team, int index, double* fast) {
    using Team = std::remove_reference_t<decltype(team)>;

    double* home = job.arrays[index];
    const auto copy = [&](const double* from, double* to) {
      team.sync();
      if (fast != nullptr) team.for_each(static_cast<int>(job.layout.size), [&](int i) { to[i] = from[i]; });
      team.sync();
    };
    // It works on a copy, which can stay in registers because no store to an array can alias it.
    const LearnView view = job;
    Learner<Team> learner{team,
                          view,
                          index,
                          wave.agent_of(index),
                          view.settings[wave.setting_of(index)],
                          fast != nullptr ? fast : home,
                          view.states[index]};
    copy(home, fast);
    Rule<Team, Model> rule(learner, with_workspace(model, learner.arrays + view.layout.work));
    const bool more = train(learner, rule, target, budget);
    copy(fast, home);
    if (team.leads()) view.states[index] = learner.now;
    if (team.leads() && more) team.add(unfinished, 1);
  });
}

// w̄ = (w₁ + … + w_T)/T = w_T − (Σ t·Δwₜ)/T, with t counted from 0.
template <class Backend>
void average_weights(Backend& backend, LearnView job, int learners, Rows<double> averages) {
  backend.launch({learners, job.shape.size()}, [=] QFLIP_KERNEL(auto& team, int learner, int) {
    const double* weights = job.arrays[learner];
    const auto steps = static_cast<double>(larger<Int64>(1, job.states[learner].steps));
    team.for_each(job.shape.size(),
                  [&](int i) { averages[learner][i] = weights[i] - weights[job.layout.lag + i] / steps; });
  });
}

template <class Backend>
void copy_equations(Backend& backend, LearnView job, int learners, Rows<double> matrices, Rows<double> right_sides) {
  const int size = job.features.columns;
  backend.launch({learners, size}, [=] QFLIP_KERNEL(auto& team, int learner, int) {
    const LeastSquaresArrays sums(job, job.arrays[learner]);
    team.for_each(job.shape.size(), [&](int i) { right_sides[learner][i] = sums.right_side[i]; });
    for (Int64 j = 0; j < size; ++j) {
      team.for_each(size, [&](int i) { matrices[learner][j * size + i] = sums.matrix[j][i]; });
    }
  });
}

// Adds to `failures` the recursive learners whose A⁻¹ is no longer good enough.
template <class Backend>
void refine_solutions(Backend& backend, LearnView job, int learners, Uint64* failures) {
  backend.launch({learners, job.features.columns}, [=] QFLIP_KERNEL(auto& team, int learner, int) {
    double* arrays = job.arrays[learner];
    const bool solved = refine_solution(team, job.features.columns, LeastSquaresArrays(job, arrays), arrays);
    if (team.leads() && !solved) team.add(failures, 1);
  });
}

template <class Backend>
void invert_matrices(Backend& backend, LearnView job, int learners) {
  backend.launch({learners, job.features.columns}, [=] QFLIP_KERNEL(auto& team, int learner, int) {
    invert_matrix(team, job.features.columns, job.shape.size(), LeastSquaresArrays(job, job.arrays[learner]));
  });
}

struct ErrorMeasure {
  const Probe* probes;
  int count;
  const double* fixed_points;
  double sq_error_floor;
  double divergence_limit;
};

// NaN stands for "does not count".
struct LearnerReading {
  double rmse;
  double distance;
  double episode_cost;
};

template <class Backend, class Model>
void measure_learners(Backend& backend, LearnView job, Model model, Wave wave, ErrorMeasure measure,
                      Rows<double> weights, LearnerReading* readings) {
  const ResidentGrid grid{wave.learners(), job.shape.width, 0};
  backend.template launch_resident<Model::cooperative>(grid, [=] QFLIP_KERNEL(auto& team, int learner, double*) {
    const Model own = with_workspace(model, job.arrays[learner] + job.layout.work);
    const int fixed_point = job.settings[wave.setting_of(learner)].fixed_point;
    double sq_error = measure.sq_error_floor;
    double sq_distance = fixed_point < 0 ? NAN : 0.0;
    for (int k = 0; k < measure.count; ++k) {
      const Probe& probe = measure.probes[k];
      const double value = own.value(team, probe.site, weights[learner]);
      sq_error += probe.weight * square(value - probe.truth);
      if (fixed_point < 0) continue;
      sq_distance += probe.weight * square(value - measure.fixed_points[Int64{fixed_point} * measure.count + k]);
    }
    if (!team.leads()) return;
    LearnerState& state = job.states[learner];
    state.diverged = state.diverged || !(std::sqrt(sq_error) <= measure.divergence_limit);
    readings[learner] = state.diverged ? LearnerReading{NAN, NAN, NAN}
                                       : LearnerReading{std::sqrt(sq_error), std::sqrt(sq_distance),
                                                        state.finished_cost / state.finished_episodes};
    state.finished_cost = state.finished_episodes = 0;
  });
}

template <class Backend>
void tally_readings(Backend& backend, Wave wave, const LearnerReading* readings, PointTally* tallies) {
  backend.launch({wave.settings, wave.agents}, [=] QFLIP_KERNEL(auto& team, int setting, int) {
    const LearnerReading* own = readings + Int64{setting} * wave.agents;
    const PointTally tally{spread_of(team, wave.agents, [own](int i) { return own[i].rmse; }),
                           spread_of(team, wave.agents, [own](int i) { return own[i].distance; }),
                           spread_of(team, wave.agents, [own](int i) { return own[i].episode_cost; })};
    if (team.leads()) tallies[setting] = tally;
  });
}

template <class Backend>
void tally_weights(Backend& backend, LearnView job, Wave wave, Rows<double> weights, Rows<RunningVariance> tallies) {
  backend.launch({wave.settings, wave.agents, job.shape.size()}, [=] QFLIP_KERNEL(auto& team, int setting, int index) {
    const RunningVariance spread = spread_of(team, wave.agents, [&](int agent) {
      const int learner = setting * wave.agents + agent;
      return job.states[learner].diverged ? NAN : weights[learner][index];
    });
    if (team.leads()) tallies[setting][index] = spread;
  });
}

}  // namespace qflip

// Sums a batch's damage over the states, and finds each fit's greedy actions.
#pragma once

#include "kernels/fits/pipeline.hpp"

namespace qflip {

// A state's greedy actions are the bits of one word.
inline constexpr int most_masked_actions = 64;

inline constexpr int damage_terms = sizeof(StateDamage) / sizeof(double);

struct MeasureView {
  int states;
  const int* first_pair;
  Rows<const double> target_errors;
  double regret_threshold;
  Rows<double> terms;   // each state's weighted damage, by term
  Rows<Uint64> greedy;  // null if there is no policy to evaluate
  FitOutcome* outcomes;
};

// `ByAction` is a track's layout, a vector for each action. In the other a state's values are consecutive.
template <bool ByAction, class Backend>
void measure_damage(Backend& backend, WeightedBatch batch, FitView fits, MeasureView view) {
  backend.launch({batch.problems, view.states}, [=] QFLIP_KERNEL(auto& team, int trial, int) {
    if (fits.solved[trial] == 0) {
      if (team.leads()) view.outcomes[trial] = {};
      return;
    }
    const int table = batch.table_of(trial);
    const Int64 step = ByAction ? batch.stride : 1;
    const int* first_pair = view.first_pair;
    const auto first_of = [=](int state) { return ByAction ? state : first_pair[state]; };
    const auto actions_of = [=](int state) {
      return ByAction ? track_groups : first_pair[state + 1] - first_pair[state];
    };
    const auto fit_at = [=, values = fits.fits[trial], errors = fits.errors[trial]](int state) {
      return ActionIntervals{values + first_of(state), errors + first_of(state), step};
    };
    const double* targets = fits.targets[table];
    const double* target_errors = view.target_errors[table];
    const double* weights = batch.weights[table];
    const double unit = fits.scales[table].unit;
    const double threshold = view.regret_threshold;
    const Rows<double> terms{view.terms[trial], view.states};
    team.for_each(view.states, [=](int state) {
      const int first = first_of(state);
      const double weight = actions_of(state) > 0 ? weights[first] : 0.0;
      StateDamage own{};
      if (ByAction || weight > 0)
        own = state_damage(actions_of(state), {targets + first, target_errors + first, step}, fit_at(state), unit,
                           threshold);
      terms[0][state] = weight > 0 ? weight * own.sq_error : 0.0;  // which may overflow where nothing was fitted
      terms[1][state] = weight * own.flip;
      terms[2][state] = weight * own.tied;
      terms[3][state] = weight * own.changed;
      terms[4][state] = weight * own.regret_over;
      terms[5][state] = weight * own.regret;
    });
    const auto total = [&](int term) { return team.sum(view.states, [own = terms[term]](int k) { return own[k]; }); };
    const StateDamage damage{total(0), total(1), total(2), total(3), total(4), total(5)};
    const bool has_policy = view.greedy.data != nullptr;
    if (team.leads())
      view.outcomes[trial] =
          FitOutcome{.stage = has_policy ? FitStage::measured : FitStage::evaluated, .damage = damage};
    if (!has_policy) return;

    team.for_each(view.states, [=, greedy = view.greedy[trial]](int state) {
      const ActionIntervals fit = fit_at(state);
      const int actions = actions_of(state);
      const double cutoff = fit.greedy_cutoff(actions);
      Uint64 mask = 0;
      QFLIP_UNROLL_ACTIONS
      for (int k = 0; k < actions; ++k) mask |= fit.low(k) > cutoff ? 0 : Uint64{1} << k;
      greedy[state] = mask;
    });
  });
}

}  // namespace qflip

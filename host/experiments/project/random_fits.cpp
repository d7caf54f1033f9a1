#include "host/experiments/project/random_fits.hpp"

#include "host/model/exact/policy_dynamics.hpp"
#include "host/model/features/families.hpp"
#include "host/model/features/features.hpp"
#include "kernels/random/elementary.hpp"

namespace qflip {

RandomFits::RandomFits(const Mdp& mdp, const std::vector<QTable>& tables, const FeatureSpec& spec, Uint64 seed,
                       double regret_threshold)
    : mdp_(mdp),
      tables_(tables),
      spec_(spec),
      space_(mdp, mdp.track.has_value(), spec.coordinates),
      job_{.seed = seed, .gaussians = spec.family == Family::rbf, .regret_threshold = regret_threshold} {
  static_assert(track_groups == track_actions);
  job_.actions = job_.gaussians && mdp.track ? track_actions : 1;
  job_.rows = mdp.pairs() / job_.actions;
  job_.tables = static_cast<int>(tables.size());
  job_.grid.copies = job_.gaussians && !mdp.track ? mdp.actions() : 1;
  const double columns = 1.0 * job_.grid.copies *
                         spec.count("d", 1, job_.gaussians ? static_cast<double>(space_.grid_size()) : most_weights);
  require_room_for_features(spec.text, std::max<double>(mdp.pairs(), columns), columns, columns);
  job_.columns = static_cast<int>(columns);
  job_.mixing = {1};
  if (spec.coordinates) {
    (void)space_.widths(spec);  // only checked: the engine does not know these coordinates, so the SVD fits them
  } else if (job_.gaussians) {
    place_gaussians();
  }
  lay_out_tables();
  if (!tables.empty() && !mdp.starts.empty()) job_.dynamics = policy_dynamics_of(mdp_);
}

void RandomFits::lay_out_tables() {
  const Int64 stride = job_.stride();
  job_.first_pair = mdp_.first_pair;
  job_.rounding = rounding_share(mdp_);
  job_.targets.resize(stride * job_.actions * job_.tables);
  job_.target_errors.resize(job_.targets.size());
  job_.weights.resize(stride * job_.tables);
  for (Int64 t = 0; t < job_.tables; ++t) {
    const QTable& table = tables_[t];
    std::vector<NoiseSum> noise(job_.grid.copies);
    for (int pair = 0; pair < mdp_.pairs(); ++pair) {
      const int state = mdp_.state_of(pair);
      const Int64 entry = (t * job_.actions + pair % job_.actions) * stride + pair / job_.actions;
      job_.targets[entry] = table.q[pair];
      job_.target_errors[entry] = table.errors[pair];
      job_.weights[t * stride + pair / job_.actions] = table.weights[state];
      noise[noise.size() > 1 ? mdp_.action_of(pair) : 0].add(table, state, pair);
    }
    for (const NoiseSum& sum : noise) job_.noise.push_back(sum.value(mdp_));
    job_.scales.push_back(scale_of(mdp_, table));
  }
}

void RandomFits::tabulate() {
  if (job_.gaussians && mdp_.track) tabulate_midpoints(mdp_, axes_, job_);
}

void RandomFits::place_gaussians() {
  const std::array<double, 3> widths = spec_.widths();
  job_.grid.size = space_.grid_size();
  job_.grid.picks = job_.columns / job_.grid.copies;
  if (!mdp_.track) {
    job_.width = widths[0];
    for (int pair = 0; pair < mdp_.pairs(); ++pair) job_.ids.push_back({mdp_.state_of(pair), mdp_.action_of(pair)});
    job_.ids.resize(job_.stride());
    return;
  }
  const TrackAxis speeds{-mdp_.top_speed, 2 * mdp_.top_speed + 1, widths[1]};
  job_.grid.speeds = speeds.levels;
  job_.grid.track_columns = mdp_.track->columns;
  job_.cells = space_.drivable_cells();
  axes_ = {{{0, mdp_.track->rows, widths[0]}, {0, mdp_.track->columns, widths[0]}, speeds, speeds}};
  require_room_for_features(spec_.text, mdp_.states, axes_[0].levels + axes_[1].levels + 2 * speeds.levels, 0);
  for (int axis = 0; axis < track_axes; ++axis) {
    job_.first_factor[axis] = static_cast<int>(job_.factors.size() / job_.stride());
    for (int level = axes_[axis].low; level < axes_[axis].low + axes_[axis].levels; ++level) {
      for (int state = 0; state < mdp_.states; ++state) {
        job_.factors.push_back(
            gaussian_of(square((space_.point(state * track_actions)[axis] - level) / widths[axis / 2])));
      }
      job_.factors.resize(job_.factors.size() + job_.stride() - mdp_.states);
    }
  }
  job_.mixing.clear();
  for (int k = 0; k < track_actions * track_actions; ++k) {
    const auto action = acceleration_of(k / track_actions);
    const auto centre = acceleration_of(k % track_actions);
    job_.mixing.push_back(
        gaussian_of((square(action[0] - centre[0]) + square(action[1] - centre[1])) / square(widths[2])));
  }
}

Fit RandomFits::fit_of(const FitBatch& batch, int index) const {
  Fit fit{std::vector<double>(mdp_.pairs()), std::vector<double>(mdp_.pairs()), job_.columns};
  for (int action = 0; action < job_.actions; ++action) {
    const Int64 first = (Int64{index} * job_.actions + action) * job_.stride();
    for (int row = 0; row < job_.rows; ++row) {
      fit.q[row * job_.actions + action] = batch.fits[first + row];
      fit.errors[row * job_.actions + action] = batch.errors[first + row];
    }
  }
  return fit;
}

Damage RandomFits::damage_of(const FitBatch& batch, int index, const DamageMeter& meter) const {
  const FitOutcome& outcome = batch.outcomes[index];
  if (outcome.stage == FitStage::fitted) return meter.measure(fit_of(batch, index));
  if (outcome.stage == FitStage::evaluated) return meter.summarise(outcome.damage, outcome.policy);
  const auto list_greedy = [&](int state, std::vector<Choice>& choices) {
    for (Uint64 mask = batch.greedy[Int64{outcome.greedy_row} * mdp_.states + state]; mask != 0; mask &= mask - 1)
      choices.push_back({mdp_.first_pair[state] + std::countr_zero(mask)});
  };
  return meter.summarise(outcome.damage, evaluate_even_policy(mdp_, list_greedy));
}

Fit RandomFits::reference(Int64 trial) const {
  return fit_by_svd(mdp_, make_features(mdp_, spec_, Domain::pairs, job_.seed, trial), tables_[trial % job_.tables]);
}

}  // namespace qflip

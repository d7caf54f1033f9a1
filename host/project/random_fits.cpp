#include "host/project/random_fits.hpp"

#include "host/features/families.hpp"
#include "host/features/features.hpp"
#include "kernels/random/elementary.hpp"

namespace qflip {

RandomFits::RandomFits(const Mdp& mdp, const std::vector<QTable>& tables, const FeatureSpec& spec, Uint64 seed)
    : mdp_(mdp),
      tables_(tables),
      spec_(spec),
      space_(mdp, mdp.track.has_value(), spec.coordinates),
      job_{.seed = seed, .gaussians = spec.family == Family::rbf} {
  job_.actions = job_.gaussians && mdp.track ? track_actions : 1;
  job_.rows = mdp.pairs() / job_.actions;
  job_.tables = static_cast<int>(tables.size());
  copies_ = job_.gaussians && !mdp.track ? mdp.actions() : 1;
  const double columns =
      1.0 * copies_ * spec.count("d", 1, job_.gaussians ? static_cast<double>(space_.grid_size()) : most_weights);
  require_room_for_features(spec.text, std::max<double>(mdp.pairs(), columns), columns, columns);
  job_.columns = static_cast<int>(columns);
  job_.mixing = {1};
  if (spec.coordinates) {
    (void)space_.widths(spec);  // only checked: the engine does not know these coordinates, so the SVD fits them
  } else if (job_.gaussians) {
    place_gaussians();
  }

  const Int64 stride = job_.stride();
  job_.targets.resize(stride * job_.actions * job_.tables);
  job_.weights.resize(stride * job_.tables);
  for (Int64 t = 0; t < job_.tables; ++t) {
    for (int pair = 0; pair < mdp.pairs(); ++pair) {
      job_.targets[(t * job_.actions + pair % job_.actions) * stride + pair / job_.actions] = tables[t].q[pair];
      job_.weights[t * stride + pair / job_.actions] = tables[t].weights[mdp.state_of(pair)];
    }
  }
}

void RandomFits::tabulate() {
  if (job_.gaussians && mdp_.track) tabulate_midpoints(mdp_, axes_, job_);
}

void RandomFits::place_gaussians() {
  const std::array<double, 3> widths = spec_.widths();
  if (!mdp_.track) {
    job_.width = widths[0];
    for (int pair = 0; pair < mdp_.pairs(); ++pair) job_.ids.push_back({mdp_.state_of(pair), mdp_.action_of(pair)});
    job_.ids.resize(job_.stride());
    return;
  }
  const TrackAxis speeds{-mdp_.top_speed, 2 * mdp_.top_speed + 1, widths[1]};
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

FitBatch RandomFits::run(FitEngine& engine, Int64 first_trial, int trials) const {
  std::vector<Centre> centres;
  for (int trial = 0; job_.gaussians && trial < trials; ++trial) {
    const RandomStream stream(job_.seed, Purpose::features, first_trial + trial);
    for (const Point& point : space_.distinct_grid_points(job_.columns / copies_, stream)) {
      Centre centre{.group = mdp_.track ? 3 * (point[4] + 1) + point[5] + 1 : 0, .state = point[0]};
      for (int axis = 0; axis < track_axes; ++axis) centre.levels[axis] = point[axis] - axes_[axis].low;
      for (centre.action = 0; centre.action < copies_; ++centre.action) centres.push_back(centre);
    }
  }
  return engine.run(first_trial, trials, centres);
}

Fit RandomFits::fit_of(const FitBatch& batch, Int64 first_trial, int index) const {
  if (batch.solved[index] == 0) return reference(first_trial + index);
  Fit fit{std::vector<double>(mdp_.pairs()), job_.columns};
  for (int action = 0; action < job_.actions; ++action) {
    const double* values = &batch.fits[(Int64{index} * job_.actions + action) * job_.stride()];
    for (int row = 0; row < job_.rows; ++row) fit.q[row * job_.actions + action] = values[row];
  }
  return fit;
}

Fit RandomFits::reference(Int64 trial) const {
  return fit_by_svd(mdp_, make_features(mdp_, spec_, Domain::pairs, job_.seed, trial), tables_[trial % job_.tables]);
}

}  // namespace qflip

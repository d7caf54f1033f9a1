// The product of two Gaussians of one width is a Gaussian about their midpoint, times a factor for their distance. So
// on a track every entry of ΦᵀWΦ comes from one table: the weighted sum over the states, for each point of the
// half-grid.
#pragma once

#include "host/model/mdp/mdp.hpp"
#include "kernels/fits/job.hpp"

namespace qflip {

struct TrackAxis {
  int low;
  int levels;
  double width;
};

using TrackAxes = std::array<TrackAxis, track_axes>;

// Fills the job's midpoint sums from its weights, unless they would be too many.
void tabulate_midpoints(const Mdp& mdp, const TrackAxes& axes, FitJob& job);

}  // namespace qflip

#include "host/experiments/project/midpoint_table.hpp"

#include <algorithm>

#include "kernels/random/elementary.hpp"

namespace qflip {
namespace {

constexpr double most_midpoint_sums = 1 << 23;

// Replaces the axis, which has `inner` values below it, by its half-grid.
std::vector<double> spread_along(const std::vector<double>& sums, const TrackAxis& axis, Int64 inner) {
  const Int64 halves = 2 * axis.levels - 1;
  const Int64 outer = std::ssize(sums) / inner / axis.levels;
  std::vector<double> at_offset(halves);
  for (Int64 k = 0; k < halves; ++k) at_offset[k] = gaussian_of(square(static_cast<double>(k) / axis.width) / 2);
  std::vector<double> spread(outer * halves * inner);
  for (Int64 line = 0; line < outer * halves; ++line) {
    for (Int64 level = 0; level < axis.levels; ++level) {
      const double factor = at_offset[std::abs(2 * level - line % halves)];
      const double* from = &sums[(line / halves * axis.levels + level) * inner];
      for (Int64 i = 0; factor > 0 && i < inner; ++i) spread[line * inner + i] += factor * from[i];
    }
  }
  return spread;
}

}  // namespace

void tabulate_midpoints(const Mdp& mdp, const TrackAxes& axes, FitJob& job) {
  double midpoints = 1;
  Int64 points = 1;
  int longest = 0;
  for (const TrackAxis& axis : axes) {
    midpoints *= 2 * axis.levels - 1;
    longest = std::max(longest, axis.levels);
  }
  if (midpoints * job.tables > most_midpoint_sums || midpoints * longest > 100 * most_midpoint_sums) return;
  for (int a = track_axes - 1, step = 1; a >= 0; step *= 2 * axes[a--].levels - 1) {
    points *= axes[a].levels;
    job.midpoint_steps[a] = step;
  }
  for (const TrackAxis& axis : axes) {
    for (int apart = 0; apart < longest; ++apart)
      job.separations.push_back(gaussian_of(square(apart / axis.width) / 2));
  }
  for (Int64 table = 0; table < job.tables; ++table) {
    std::vector<double> sums(points);
    for (int state = 0; state < mdp.states; ++state) {
      const Car car = mdp.cars[state];
      const std::array<int, track_axes> own = {car.row, car.column, car.row_speed, car.column_speed};
      Int64 index = 0;
      for (int a = 0; a < track_axes; ++a) index = index * axes[a].levels + own[a] - axes[a].low;
      sums[index] = job.weights[table * job.stride() + state];
    }
    for (int a = track_axes - 1; a >= 0; --a) sums = spread_along(sums, axes[a], job.midpoint_steps[a]);
    job.midpoint_sums.insert(job.midpoint_sums.end(), sums.begin(), sums.end());
  }
}

}  // namespace qflip

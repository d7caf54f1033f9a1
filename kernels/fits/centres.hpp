// Draws the distinct centres of a trial's Gaussians: the same ones as the host's Space::distinct_grid_points.
#pragma once

#include "kernels/fits/job.hpp"
#include "kernels/parallel/launch.hpp"
#include "kernels/random/philox.hpp"

namespace qflip {

QFLIP_HOST_DEVICE Centre centre_on_track(const CentreGrid& grid, const int* cells, Int64 index) {
  const auto take = [&index](int levels) {
    const auto level = static_cast<int>(index % levels);
    index /= levels;
    return level;
  };
  const int acceleration = take(track_groups);
  const int row_speed = take(grid.speeds);
  const int column_speed = take(grid.speeds);
  const int cell = cells[index];
  return {.levels = {cell / grid.track_columns, cell % grid.track_columns, row_speed, column_speed},
          .group = acceleration};
}

// Step k of a Fisher–Yates shuffle swaps positions k and places[k] ≥ k, and picks what was at places[k]. Following that
// position back through the earlier swaps tells where it began, so the picks need not wait for each other.
// `cells` is null off a track.
template <class Backend>
void draw_centres(Backend& backend, CentreGrid grid, const int* cells, Uint64 seed, Int64 first_trial, int trials,
                  Rows<Int64> all_places, Rows<Centre> centres) {
  backend.launch({trials, grid.picks}, [=] QFLIP_KERNEL(auto& team, int trial, int) {
    const RandomStream stream(seed, Purpose::features, first_trial + trial);
    Int64* places = all_places[trial];
    team.for_each(grid.picks, [&](int k) {
      const RandomBlock bits = stream[k];
      places[k] = k + static_cast<Int64>((Uint128{bits[0]} << 32 | bits[1]) * (grid.size - k) >> 64);
    });
    team.sync();
    team.for_each(grid.picks, [&](int k) {
      Int64 index = places[k];
      for (int earlier = k - 1; earlier >= 0; --earlier) {
        if (places[earlier] == index) [[unlikely]]
          index = earlier;
      }
      Centre centre = cells == nullptr ? Centre{.state = static_cast<int>(index)} : centre_on_track(grid, cells, index);
      for (; centre.action < grid.copies; ++centre.action) centres[trial][k * grid.copies + centre.action] = centre;
    });
  });
}

}  // namespace qflip

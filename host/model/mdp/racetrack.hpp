// The racetrack's rules.
#pragma once

#include "host/model/mdp/mdp.hpp"

namespace qflip {

struct Drive {
  Terrain stopped_by;  // wall or finish; road if the car lands
  int row;
  int column;
};

// Follows a car through the cells whose interior its straight path crosses.
Drive drive(const Track& track, int row, int column, int row_speed, int column_speed);

// The states are the reachable ones, in order of row, column and velocity. Leaves the discount unset.
Mdp racetrack_mdp(Track track, double slip, std::optional<int> max_speed);

}  // namespace qflip

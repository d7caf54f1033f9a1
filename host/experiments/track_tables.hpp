// A track with a value for each cell, and the route that a policy takes from each start when it never slips.
#pragma once

#include "host/model/exact/policy.hpp"
#include "host/runs/table.hpp"

namespace qflip {

// A cell shows the weighted mean value of its states, and nothing if they have no weight.
Table track_cell_table(const Mdp& mdp, const std::function<double(int)>& value,
                       const std::function<double(int)>& weight);

Table route_table(const Mdp& mdp, const Policy& policy);

}  // namespace qflip

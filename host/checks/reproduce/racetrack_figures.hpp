// The racetrack: Sabes's experiment, and the methods and theorems of linear TD.
#pragma once

#include "host/checks/reproduce/figure.hpp"

namespace qflip {

Figure racetrack_figure();
Figure td_figure();

}  // namespace qflip

// Figures 3 and 4 of Sabes (1993), by least squares.
#pragma once

#include "host/checks/reproduce/figure.hpp"

namespace qflip {

Figure figure3();
Figure figure4();

}  // namespace qflip

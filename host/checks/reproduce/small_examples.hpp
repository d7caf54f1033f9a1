// Figures 1, 2 and 5 of Sabes (1993): his examples with three and four values.
#pragma once

#include "host/checks/reproduce/figure.hpp"

namespace qflip {

Figure figure1();
Figure figure2();
Figure figure5();

}  // namespace qflip

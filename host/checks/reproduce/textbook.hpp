// Figures of Sutton and Barto, Reinforcement Learning: An Introduction, second edition. Each is one run of `learn`.
#pragma once

#include "host/checks/reproduce/figure.hpp"

namespace qflip {

std::vector<Figure> textbook_figures();

}  // namespace qflip

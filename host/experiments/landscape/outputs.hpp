// The tables of `landscape`. They refer to their arguments.
#pragma once

#include "host/experiments/landscape/minima.hpp"
#include "host/runs/table.hpp"

namespace qflip {

Table minimum_table(const Mdp& mdp, const Landscape& landscape);

// For one or two features: E₂ on a grid around the minima, with the number of each point's policy cone.
std::vector<Row> surface_rows(const ErrorSurface& surface, const Landscape& landscape);

}  // namespace qflip

// The tables and the picture of `landscape`. The tables refer to their arguments.
#pragma once

#include "host/experiments/landscape/minima.hpp"
#include "host/plots/gnuplot.hpp"
#include "host/runs/table.hpp"

namespace qflip {

Table minimum_table(const Mdp& mdp, const Landscape& landscape);

// For one or two features: E₂ on a grid around the minima, with the number of each point's policy cone.
struct SurfacePicture {
  std::vector<Row> grid;
  Plot plot;  // reads NAME.csv
};

SurfacePicture picture_surface(const ErrorSurface& surface, const Landscape& landscape, const std::string& name,
                               const std::string& title);

}  // namespace qflip

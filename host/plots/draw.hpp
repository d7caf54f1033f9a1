// Draws a run's plots into its folder.
#pragma once

#include "host/plots/gnuplot.hpp"
#include "host/runs/run.hpp"

namespace qflip {

inline void draw(Run& run, const std::vector<Plot>& plots) {
  if (!run.has_folder() || run.options().flag("no-plots")) return;
  RunFolder& folder = run.folder();
  for (const Plot& plot : plots)
    folder.write(plot.name + ".gp", [&](std::ostream& out) { out << gnuplot_script(plot); });
  try {
    if (!run_gnuplot(folder.staging(), names_of(plots)))
      run.warn(fmt::format("the tables and the .gp scripts are written but not drawn: {}", gnuplot_missing));
  } catch (const std::runtime_error& error) {
    run.fail_at_finish(error.what());
  }
  for (const Plot& plot : plots) {
    for (const char* format : {".png", ".svg"}) folder.adopt(plot.name + format);
  }
}

}  // namespace qflip

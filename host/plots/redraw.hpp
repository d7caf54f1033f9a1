// Draws a stored run's plots again, trusting nothing in its folder.
#pragma once

#include "host/runs/run_folder.hpp"

namespace qflip {

// Returns their names. Throws an InputError, and changes no file, unless each of them only draws.
std::vector<std::string> redraw_plots(RunFolder& folder);

}  // namespace qflip

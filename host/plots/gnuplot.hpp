// Runs gnuplot.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace qflip {

// Runs each NAME.gp of the folder. Returns false if gnuplot is not installed, and throws if it fails.
bool run_gnuplot(const std::filesystem::path& folder, const std::vector<std::string>& names);

inline constexpr const char* gnuplot_missing = "gnuplot is missing; install it with `sudo apt-get install gnuplot-nox`";

}  // namespace qflip

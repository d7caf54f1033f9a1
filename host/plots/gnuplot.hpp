// Plots are gnuplot scripts that read the CSV files beside them, so users can edit and redraw them.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace qflip {

struct Plot {
  std::string name;      // of the .gp, .png and .svg files
  std::string commands;  // never holds a user's text
  int width = 720;
  int height = 500;

  [[nodiscard]] bool has_drawable_size() const { return width > 0 && height > 0 && width <= 5000 && height <= 5000; }
};

inline constexpr std::size_t most_series = 8;

// As many as a plot has colours for: evenly spaced, with both ends.
template <class T>
std::vector<T> few_of(const std::vector<T>& all) {
  if (all.size() <= most_series) return all;
  std::vector<T> few;
  for (std::size_t i = 0; i < most_series; ++i) few.push_back(all[i * (all.size() - 1) / (most_series - 1)]);
  return few;
}

// A plot command with its key at the side. A series picks its rows by making the others NaN.
std::string plot_series(const std::vector<std::string>& series);

std::vector<std::string> names_of(const std::vector<Plot>& plots);

// Draws NAME.png and NAME.svg. Line types 1 to 8 are colours that the colour-blind can tell apart.
std::string gnuplot_script(const Plot& plot);

// The inverse of gnuplot_script. Empty if the lines around the commands are not its own.
std::optional<Plot> plot_in_script(const std::string& name, std::string_view script);

// Runs each NAME.gp of the folder. Returns false if gnuplot is not installed, and throws if it fails.
bool run_gnuplot(const std::filesystem::path& folder, const std::vector<std::string>& names);

inline constexpr const char* gnuplot_missing = "gnuplot is missing; install it with `sudo apt-get install gnuplot-nox`";

}  // namespace qflip

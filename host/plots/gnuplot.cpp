#include "host/plots/gnuplot.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdio>
#include <future>
#include <memory>
#include <system_error>

namespace qflip {

std::string plot_series(const std::vector<std::string>& series) {
  return fmt::format("set datafile missing NaN\nset key outside right top\nplot {}", fmt::join(series, ", \\\n     "));
}

std::vector<std::string> names_of(const std::vector<Plot>& plots) {
  std::vector<std::string> names(plots.size());
  std::ranges::transform(plots, names.begin(), &Plot::name);
  return names;
}

std::string gnuplot_script(const Plot& plot) {
  return fmt::format(R"(# To redraw, run "gnuplot {name}.gp" in this folder.
set encoding utf8
set datafile separator comma
array colour[8] = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#7F7F7F", "#000000"]
do for [i = 1:8] {{ set linetype i linecolor rgb colour[i] linewidth 1.5 pointtype 5 + 2 * (i % 5) pointsize 0.6 }}
set linetype cycle 8
set border 3
set tics nomirror out scale 0.6
set grid linetype 1 linecolor rgb "#E6E6E6" linewidth 0.7
set errorbars 0.6
set key Left reverse samplen 2.5 spacing 1.2

do for [format in "png svg"] {{
if (format eq "png") {{
  set terminal pngcairo size {png_width},{png_height} font "Sans,11" fontscale 2 linewidth 2 pointscale 2
}} else {{
  set terminal svg size {width},{height} dynamic font "Sans,14" background "white"
}}
set output "{name}." . format
{commands}
}}
unset output
)",
                     fmt::arg("name", plot.name), fmt::arg("commands", plot.commands), fmt::arg("width", plot.width),
                     fmt::arg("height", plot.height), fmt::arg("png_width", 2 * plot.width),
                     fmt::arg("png_height", 2 * plot.height));
}

std::optional<Plot> plot_in_script(const std::string& name, std::string_view script) {
  constexpr std::string_view before_size = "set terminal svg size ";
  constexpr std::string_view placeholder = "\t";
  const std::size_t size_at = script.find(before_size);
  if (size_at == std::string_view::npos) return std::nullopt;
  Plot plot{name, std::string(placeholder)};
  const char* comma = std::from_chars(script.begin() + size_at + before_size.size(), script.end(), plot.width).ptr;
  if (comma != script.end()) std::from_chars(comma + 1, script.end(), plot.height);
  if (!plot.has_drawable_size()) return std::nullopt;

  const std::string frame = gnuplot_script(plot);
  const std::size_t start = frame.rfind(placeholder);
  if (script.size() + placeholder.size() < frame.size()) return std::nullopt;
  plot.commands = script.substr(start, script.size() + placeholder.size() - frame.size());
  return gnuplot_script(plot) == script ? std::optional(plot) : std::nullopt;
}

namespace {

bool run_script(const std::filesystem::path& script) {
  std::array<std::string, 3> words = {"gnuplot", "--default-settings", "./" + script.filename().string()};
  const std::array<char*, 4> arguments = {words[0].data(), words[1].data(), words[2].data(), nullptr};
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addchdir_np(&actions, script.parent_path().c_str());
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  // Its warnings are about curves with no points and the like, so they are shown only with a failure.
  const std::unique_ptr<FILE, int (*)(FILE*)> messages(std::tmpfile(), std::fclose);
  if (messages) posix_spawn_file_actions_adddup2(&actions, fileno(messages.get()), STDERR_FILENO);
  // With GNUPLOT_LIB, a table missing from the folder would be taken from elsewhere.
  std::vector<char*> environment;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!std::string_view(*entry).starts_with("GNUPLOT_LIB=")) environment.push_back(*entry);
  }
  environment.push_back(nullptr);
  pid_t child = 0;
  const int error = posix_spawnp(&child, "gnuplot", &actions, nullptr, arguments.data(), environment.data());
  posix_spawn_file_actions_destroy(&actions);
  if (error == ENOENT) return false;
  if (error != 0) throw std::system_error(error, std::generic_category(), "cannot start gnuplot");
  if (int status = 0; waitpid(child, &status, 0) != child || status != 0) {
    std::array<char, 1000> text{};
    if (messages) (void)!pread(fileno(messages.get()), text.data(), text.size() - 1, 0);
    throw std::runtime_error(
        fmt::format("gnuplot failed on {}; the tables are written\n{}", script.filename().string(), text.data()));
  }
  return true;
}

}  // namespace

bool run_gnuplot(const std::filesystem::path& folder, const std::vector<std::string>& names) {
  std::vector<std::future<bool>> drawings;
  for (const std::string& name : names)
    drawings.push_back(std::async(std::launch::async, run_script, folder / (name + ".gp")));
  return std::ranges::all_of(drawings, [](std::future<bool>& drawing) { return drawing.get(); });
}

}  // namespace qflip

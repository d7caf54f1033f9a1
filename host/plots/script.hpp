// A plot as a gnuplot script that reads the CSV files beside it, so that users can edit it and draw it again.
#pragma once

#include <array>
#include <set>
#include <string_view>

#include "host/plots/plot.hpp"

namespace qflip {

inline constexpr std::array picture_extensions = {".png", ".svg", ".pdf"};

struct Script {
  std::string text;
  std::set<std::string> tables;  // those that it reads
};

// For a plot that is laid out. The script draws NAME with each of the extensions.
Script gnuplot_script(const Plot& plot, const TableSource& tables);

enum class ScriptState : std::uint8_t {
  as_written,
  edited,
  from_old_release,  // 0.1 and 0.2 wrote no checksum, so it may be either
};

ScriptState state_of_script(std::string_view text);

}  // namespace qflip

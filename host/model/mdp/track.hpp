// A racetrack's grid, from any of the file formats in docs/environments.md.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace qflip {

enum class Terrain : std::uint8_t { wall, road, start, finish };

struct Track {
  std::string source;
  int rows = 0;
  int columns = 0;
  std::vector<Terrain> cells;  // row by row, from the top
  std::optional<double> slip;  // these two, if the file sets them
  std::optional<double> gamma;

  [[nodiscard]] Terrain at(int row, int column) const {
    const bool inside = row >= 0 && row < rows && column >= 0 && column < columns;
    return inside ? cells[row * columns + column] : Terrain::wall;
  }

  [[nodiscard]] bool drivable(int row, int column) const {
    return at(row, column) == Terrain::road || at(row, column) == Terrain::start;
  }
};

Track parse_track(std::string_view text, const std::string& source);

}  // namespace qflip

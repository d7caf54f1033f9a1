// A feature matrix as a picture: a curve for each of a few features, or else a heat map.
#include "host/plots/run_view.hpp"

namespace qflip {
namespace {

double entry_of(const Array& array, std::int64_t row, std::int64_t column) {
  if (array.first_entry.empty()) return array.values.get()[row * array.row_stride + column * array.column_stride];
  for (std::int64_t k = array.first_entry[row]; k < array.first_entry[row + 1]; ++k) {
    if (array.column_of[k] == column) return array.values.get()[k];
  }
  return 0;
}

}  // namespace

Panel feature_panel(const Array& phi, const std::string& name) {
  const bool as_curves = phi.columns <= most_colours;
  const std::int64_t row_step = (phi.rows - 1) / (as_curves ? 1000 : 100) + 1;
  const std::int64_t column_step = (phi.columns - 1) / 60 + 1;
  const auto sampled = [](const char* label, std::int64_t step) {
    return step > 1 ? fmt::format("{} (1 in {} shown)", label, step) : std::string(label);
  };
  Panel panel{.title = name, .x = {sampled("Row of Φ", row_step)}, .y = {"φ"}, .width = 440, .height = 300};
  std::vector<std::vector<double>> boxes;
  const auto wide = static_cast<double>(row_step);
  const auto high = static_cast<double>(column_step);
  for (std::int64_t column = 0; column < phi.columns; column += column_step) {
    std::vector<std::vector<double>> curve;
    for (std::int64_t row = 0; row < phi.rows; row += row_step) {
      const double value = entry_of(phi, row, column);
      curve.push_back({static_cast<double>(row), value});
      if (value != 0)
        boxes.push_back({static_cast<double>(row), static_cast<double>(column), wide / 2, high / 2, value});
    }
    if (as_curves)
      panel.series.push_back(
          {.label = fmt::format("φ{}", column), .colour = static_cast<int>(column), .data = data_of(curve)});
  }
  if (as_curves) return panel;
  std::tie(panel.x.from, panel.x.to) = std::pair(-wide / 2, static_cast<double>(phi.rows) - 0.5);
  panel.y = {sampled("Feature", column_step), Scale::linear, -high / 2, static_cast<double>(phi.columns) - 0.5};
  panel.shade = {"φ (white is 0)"};
  panel.series = {{.mark = Mark::boxes, .dx = "dx", .dy = "dy", .shade = "shade", .data = data_of(boxes)}};
  return panel;
}

}  // namespace qflip

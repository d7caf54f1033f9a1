// Each feature matrix as a heat map.
#include "host/input/text.hpp"
#include "host/plots/run_view.hpp"

namespace qflip {
namespace {

Panel feature_panel(const Array& phi, const std::string& name) {
  const Int64 wide = divide_up<Int64>(phi.rows, 100);
  const Int64 high = divide_up<Int64>(phi.columns, 50);
  const Int64 blocks_up = divide_up<Int64>(phi.columns, high);
  const bool sparse = !phi.first_entry.empty();
  std::vector<double> largest(100 * blocks_up);
  for (Int64 row = 0; row < phi.rows; ++row) {
    for (Int64 k = sparse ? phi.first_entry[row] : 0; k < (sparse ? phi.first_entry[row + 1] : phi.columns); ++k) {
      const double value = phi.values.get()[sparse ? k : row * phi.row_stride + k * phi.column_stride];
      double& block = largest[row / wide * blocks_up + (sparse ? phi.column_of[k] : k) / high];
      if (std::abs(value) > std::abs(block)) block = value;
    }
  }
  const auto middle = [](Int64 block, Int64 size) { return static_cast<double>(2 * block * size + size - 1) / 2; };
  std::vector<std::vector<double>> boxes;
  for (Int64 k = 0; k < std::ssize(largest); ++k) {
    if (largest[k] == 0) continue;
    boxes.push_back({middle(k / blocks_up, wide), middle(k % blocks_up, high), static_cast<double>(wide) / 2,
                     static_cast<double>(high) / 2, largest[k]});
  }
  return {.title = name,
          .x = {"Row of Φ", Scale::linear, -0.5,
                middle(divide_up<Int64>(phi.rows, wide), wide) - static_cast<double>(wide) / 2},
          .y = {"Feature", Scale::linear, -0.5, static_cast<double>(blocks_up * high) - 0.5},
          .shade = {wide * high == 1 ? "φ" : fmt::format("The largest φ in {} × {} entries", wide, high), Scale::linear,
                    std::ranges::min(largest) < 0 ? std::nullopt : std::optional(0.0)},
          .series = {{.mark = Mark::boxes, .dx = "dx", .dy = "dy", .shade = "shade", .data = data_of(boxes)}},
          .width = 440,
          .height = 300};
}

}  // namespace

Plot feature_plot(const RunView& run, const std::vector<std::string>& sets) {
  Plot plot{
      .name = "features", .title = "Features on " + run.environment(), .caption = {"Zeros are blank."}, .columns = 2};
  for (std::size_t k = 0; k < sets.size(); ++k) {
    if (lowercase(sets[k]) == "tabular") continue;
    if (plot.panels.size() == 4) {
      plot.caption.push_back(fmt::format("Shown: 4 of the {} feature sets.", sets.size()));
      break;
    }
    const Array* phi = run.tables.array(sets.size() > 1 ? fmt::format("features-{}", k) : "features");
    if (phi != nullptr) plot.panels.push_back(feature_panel(*phi, short_name(sets[k])));
  }
  return plot;
}

}  // namespace qflip

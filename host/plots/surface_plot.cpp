// The picture of `landscape`.
#include "host/plots/describe.hpp"
#include "host/plots/run_view.hpp"

namespace qflip {
namespace {

// Cones meet at the origin, so each change of cone around the rim of the square grid is one edge.
std::vector<std::vector<double>> cone_edges(const std::vector<Point>& grid, int side) {
  std::vector<std::vector<double>> edges;
  for (int k = 0; k + 1 < side; ++k) {
    for (const auto& [first, stride] : {std::pair(0, 1), {side * (side - 1), 1}, {0, side}, {side - 1, side}}) {
      const Point& one = grid[first + k * stride];
      const Point& next = grid[first + (k + 1) * stride];
      if (one.shade != next.shade) edges.push_back({0, 0, (one.x + next.x) / 2, (one.y + next.y) / 2});
    }
  }
  return edges;
}

}  // namespace

Plot surface_plot(const std::string& name, const std::string& title, const TableSource& tables) {
  constexpr std::size_t most_edges = 60;
  const Filter on_grid("kind", "grid");
  const std::vector<Point> grid =
      points_of({.table = name, .where = {on_grid}, .x = "w0", .y = "w1", .shade = "cone"}, tables);
  const auto side = static_cast<int>(std::sqrt(grid.size()));
  Plot plot{.name = name, .title = title, .panels = {{}}};
  Panel& panel = plot.panels[0];
  if (side < 2) {
    panel = {.x = {"Weight w"}, .y = {"E₂", Scale::linear, 0}};
    for (const bool negative : {true, false}) {
      panel.series.push_back({.label = negative ? "policy cone w < 0" : "policy cone w > 0",
                              .table = name,
                              .where = {on_grid, {"w0", negative ? -1e308 : 0, negative ? 0 : 1e308}},
                              .x = "w0",
                              .y = "e2",
                              .colour = negative ? 0 : 2});
    }
  } else {
    const double dx = std::abs(grid[1].x - grid[0].x) / 2;
    const double dy = std::abs(grid[side].y - grid[0].y) / 2;
    panel = {.x = {"Weight w₀", Scale::linear, -side * dx, side * dx},
             .y = {"Weight w₁", Scale::linear, -side * dy, side * dy},
             .shade = {"E₂", Scale::log},
             .series = {{Mark::boxes, "", name, {on_grid}, "w0", "w1", {}, dx, dy, "e2"}},
             .width = 440,
             .height = 440};
    if (const auto edges = cone_edges(grid, side); edges.size() <= most_edges) {
      panel.series.push_back({.mark = Mark::segments,
                              .label = "edge of a policy cone",
                              .dx = "dx",
                              .dy = "dy",
                              .colour = black,
                              .dash = Dash::dashed,
                              .data = data_of(edges)});
    } else {
      plot.caption = {fmt::format("There are {} or more policy cones, too many to draw.", edges.size())};
    }
  }
  panel.series.push_back({.mark = Mark::points,
                          .label = "local minimum",
                          .table = name,
                          .where = {{"kind", "minimum"}},
                          .x = "w0",
                          .y = side < 2 ? "e2" : "w1",
                          .colour = 1,
                          .marker = Marker::ring});
  return plot;
}

}  // namespace qflip

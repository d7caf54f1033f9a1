// A track with a value for each cell, and the route that a policy takes from each start when it never slips.
#include "host/plots/run_view.hpp"

namespace qflip {

Plot track_plot(const RunView& run, const std::string& title, const std::string& caption) {
  double rows = 1;
  double columns = 1;
  for (const double row : run.numbers("row", "track")) rows = std::max(rows, row + 1);
  for (const double column : run.numbers("col", "track")) columns = std::max(columns, column + 1);
  const auto cells = [](const char* terrain, const char* label, int colour, double reach = 0.5) {
    return Series{Mark::boxes, label, "track", {{"terrain", terrain}}, "col", "row", {}, reach, reach, {}, colour};
  };
  const Series route{.mark = Mark::arrows,
                     .label = "route without slips",
                     .table = "route",
                     .x = "col",
                     .y = "row",
                     .dx = Quantity("to_col") - "col",
                     .dy = Quantity("to_row") - "row",
                     .colour = 1};
  const double side = std::min(620 / columns, 520 / rows);
  return {.name = "track",
          .title = title,
          .caption = {caption, "Blank cells have none."},
          .panels = {{.x = {.from = -0.5, .to = columns - 0.5},
                      .y = {.from = rows - 0.5, .to = -0.5},
                      .shade = {"Cost to go"},
                      .series = {cells("road", "", pale),
                                 cells("start", "", pale),
                                 cells("wall", "wall", grey),
                                 {Mark::boxes, "", "track", {}, "col", "row", {}, 0.5, 0.5, "value"},
                                 cells("finish", "finish", 3),
                                 cells("start", "start", 4, 0.22),
                                 route},
                      .shows_axes = false,
                      .width = std::max(60, static_cast<int>(side * columns)),
                      .height = std::max(60, static_cast<int>(side * rows))}}};
}

}  // namespace qflip

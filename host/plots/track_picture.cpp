#include "host/plots/track_picture.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "host/model/mdp/racetrack.hpp"

namespace qflip {

Table track_cell_table(const Mdp& mdp, const std::function<double(int)>& value,
                       const std::function<double(int)>& weight) {
  const Track& track = mdp.track.value();
  std::vector<double> sums(track.cells.size());
  std::vector<double> weights(track.cells.size());
  for (int state = 0; state < mdp.states; ++state) {
    const double share = weight(state);
    const int cell = mdp.cars[state].row * track.columns + mdp.cars[state].column;
    if (share > 0) sums[cell] += share * value(state);
    weights[cell] += share;
  }
  return {std::ssize(track.cells), [&track, sums, weights](Int64 cell) {
            return Row{{"row", cell / track.columns},
                       {"col", cell % track.columns},
                       {"terrain", std::array{"wall", "road", "start", "finish"}[static_cast<int>(track.cells[cell])]},
                       {"value", weights[cell] > 0 ? Cell(sums[cell] / weights[cell]) : Cell()}};
          }};
}

Table route_table(const Mdp& mdp, const Policy& policy) {
  constexpr std::size_t most_routes = 4;
  std::vector<Row> rows;
  const std::size_t routes = std::min(most_routes, mdp.starts.size());
  for (std::size_t route = 0; route < routes; ++route) {
    std::set<int> seen;
    for (int state = mdp.starts[route * mdp.starts.size() / routes]; state < mdp.states && seen.insert(state).second;) {
      std::vector<Choice> choices;
      policy(state, choices);
      const int pair = std::ranges::max(choices, {}, &Choice::probability).pair;
      const Car& car = mdp.cars[state];
      const auto [down, across] = acceleration_of(mdp.action_of(pair));
      const auto held = [&](int speed) { return std::clamp(speed, -mdp.speed_limit, mdp.speed_limit); };
      const Drive result =
          drive(*mdp.track, car.row, car.column, held(car.row_speed + down), held(car.column_speed + across));
      rows.push_back({{"route", route},
                      {"state", state},
                      {"row", car.row},
                      {"col", car.column},
                      {"to_row", result.row},
                      {"to_col", result.column}});
      state = mdp.landing(state, mdp.action_of(pair));
    }
  }
  return {std::ssize(rows), [rows](Int64 index) { return rows[index]; }};
}

Plot track_plot(const Track& track, const std::string& title) {
  const int height = std::clamp(620 * track.rows / track.columns + 110, 260, 640);
  return {"track",
          fmt::format(R"gp(set title "{}"
set size ratio -1
set xrange [-0.5:{}]
set yrange [{}:-0.5]
unset border
unset tics
unset grid
set cbtics
set cblabel "Cost to go"
set palette defined (0 "#FDF6C3", 1 "#A6D9B7", 2 "#3FA6C4", 3 "#2A4E9E")
set key below center
set style fill solid noborder
row_if(kind) = strcol("terrain") eq kind ? column("row") : NaN
plot "track.csv" using "col":"row":(0.5):(0.5) with boxxyerror fillcolor rgb "#F4F4F4" notitle, \
     "" using "col":(row_if("wall")):(0.51):(0.51) with boxxyerror fillcolor rgb "#4D4D4D" title "wall", \
     "" using "col":(strcol("value") eq "" ? NaN : column("row")):(0.51):(0.51):"value" with boxxyerror fillcolor palette notitle, \
     "" using "col":(row_if("finish")):(0.51):(0.51) with boxxyerror fillcolor rgb "#CC79A7" title "finish", \
     "" using "col":(row_if("start")):(0.2):(0.2) with boxxyerror fillcolor rgb "white" fillstyle solid border linecolor rgb "black" title "start", \
     "route.csv" using "col":"row":(column("to_col") - column("col")):(column("to_row") - column("row")) \
         with vectors head filled size screen 0.012,20 fixed linetype 2 title "route without slips")gp",
                      title, track.columns - 0.5, track.rows - 0.5),
          720, height};
}

}  // namespace qflip

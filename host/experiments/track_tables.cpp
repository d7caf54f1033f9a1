#include "host/experiments/track_tables.hpp"

#include <algorithm>
#include <array>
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

}  // namespace qflip

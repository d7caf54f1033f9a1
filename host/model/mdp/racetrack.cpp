#include "host/model/mdp/racetrack.hpp"

#include <algorithm>
#include <bit>

#include "host/errors.hpp"

namespace qflip {
namespace {

constexpr Int64 most_keys = 200'000'000;

// Numbers each drivable cell with each velocity. The key stands for a state, and also for the move that starts there.
// Velocities go one past the fastest state's, so that every state has its nine moves around it.
class CarKeys {
 public:
  CarKeys(const Track& track, std::optional<int> max_speed) : columns_(track.columns) {
    // Reaching speed v from rest covers v(v+1)/2 cells.
    const auto fastest = [&](int extent) {
      return std::min(max_speed.value_or(INT32_MAX), static_cast<int>((std::sqrt(8.0 * extent - 7) - 1) / 2));
    };
    limits = {fastest(track.rows) + 1, fastest(track.columns) + 1};
    per_row = 2 * limits[1] + 1;
    per_cell = (2 * limits[0] + 1) * per_row;
    const Int64 drivable = std::ranges::count_if(
        track.cells, [](Terrain cell) { return cell == Terrain::road || cell == Terrain::start; });
    const int margin = max_speed && *max_speed < std::max(limits[0], limits[1]) ? 2 : 0;
    if (const int velocities = (2 * limits[0] + 1 - margin) * (per_row - margin); drivable * velocities > most_keys) {
      throw InputError("{}: {} cells with {} velocities each is more than {} in all; lower `max-speed`", track.source,
                       drivable, velocities, most_keys);
    }
    at_rest_.resize(track.cells.size());
    for (int cell = 0; cell < std::ssize(track.cells); ++cell) {
      at_rest_[cell] = count + per_cell / 2;
      if (track.drivable(cell / columns_, cell % columns_)) count += per_cell;
    }
  }

  [[nodiscard]] int key(int row, int column, int row_speed, int column_speed) const {
    return at_rest_[row * columns_ + column] + row_speed * per_row + column_speed;
  }

  std::array<int, 2> limits{};
  int per_row;
  int per_cell;
  int count = 0;

 private:
  std::vector<int> at_rest_;
  int columns_;
};

// For each cell, how many walls and finishes lie above it and to its left. Most paths have none in their rectangle.
class Obstacles {
 public:
  explicit Obstacles(const Track& track) : track_(track), before_(Int64{track.rows + 1} * (track.columns + 1)) {
    for (int row = 0; row < track.rows; ++row) {
      for (int column = 0; column < track.columns; ++column)
        at(row + 1, column + 1) =
            at(row, column + 1) + at(row + 1, column) - at(row, column) + (track.drivable(row, column) ? 0 : 1);
    }
  }

  Terrain stopper(int row, int column, int row_speed, int column_speed) {
    const auto [top, bottom] = std::minmax({row, row + row_speed});
    const auto [left, right] = std::minmax({column, column + column_speed});
    const bool inside = top >= 0 && left >= 0 && bottom < track_.rows && right < track_.columns;
    if (inside && at(bottom + 1, right + 1) + at(top, left) == at(top, right + 1) + at(bottom + 1, left))
      return Terrain::road;
    return drive(track_, row, column, row_speed, column_speed).stopped_by;
  }

 private:
  int& at(int row, int column) { return before_[Int64{row} * (track_.columns + 1) + column]; }

  const Track& track_;
  std::vector<int> before_;
};

// What the search knows of a key.
enum KeyFlag : std::uint8_t { reached = 1, tried = 2, finishes = 4 };

Car make_car(int row, int column, int row_speed, int column_speed) {
  const auto narrow = [](int value) { return static_cast<std::int16_t>(value); };
  return {narrow(row), narrow(column), narrow(row_speed), narrow(column_speed)};
}

struct Search {
  std::vector<std::uint8_t> flags;
  int states = 0;
  bool finds_finish = false;
};

Search search_track(const Track& track, const CarKeys& keys, int speed_limit) {
  Search search{std::vector<std::uint8_t>(keys.count + 1)};
  std::uint8_t* flags = search.flags.data();
  Obstacles obstacles(track);
  std::vector<Car> waiting;
  const auto reach = [&](int row, int column, int row_speed, int column_speed) {
    std::uint8_t& own = flags[keys.key(row, column, row_speed, column_speed)];
    if ((own & reached) == 0) waiting.push_back(make_car(row, column, row_speed, column_speed));
    own |= reached;
  };
  for (int cell = 0; cell < std::ssize(track.cells); ++cell) {
    if (track.cells[cell] == Terrain::start) reach(cell / track.columns, cell % track.columns, 0, 0);
  }
  for (; !waiting.empty(); ++search.states) {
    const Car car = waiting.back();
    waiting.pop_back();
    std::uint8_t* corner = flags + keys.key(car.row, car.column, car.row_speed - 1, car.column_speed - 1);
    Uint32 untried = 0;
    for (int action = 0; action < track_actions; ++action)
      untried |= ((corner[action / 3 * keys.per_row + action % 3] & tried) == 0 ? 1U : 0U) << action;
    for (; untried != 0; untried &= untried - 1) {
      const auto [down, across] = acceleration_of(std::countr_zero(untried));
      const int row_speed = car.row_speed + down;
      const int column_speed = car.column_speed + across;
      std::uint8_t& move = corner[(down + 1) * keys.per_row + across + 1];
      move |= tried;
      if (std::max(std::abs(row_speed), std::abs(column_speed)) > speed_limit) continue;
      const Terrain stopper = obstacles.stopper(car.row, car.column, row_speed, column_speed);
      if (stopper == Terrain::road) reach(car.row + row_speed, car.column + column_speed, row_speed, column_speed);
      if (stopper != Terrain::finish) continue;
      move |= finishes;
      search.finds_finish = true;
    }
  }
  return search;
}

template <class Visit>
void for_each_drivable(const Track& track, Visit visit) {
  for (int row = 0; row < track.rows; ++row) {
    for (int column = 0; column < track.columns; ++column) {
      if (track.drivable(row, column)) visit(row, column);
    }
  }
}

// Exactly one move lands on each state: the one with its velocity, from that far back.
void number_states(const Track& track, const CarKeys& keys, const Search& search, Mdp& mdp) {
  mdp.states = search.states;
  mdp.next.resize(keys.count);
  std::transform(
      search.flags.begin(), search.flags.end() - 1, mdp.next.begin(),
      [end = mdp.end(), restart = mdp.restart()](std::uint8_t flag) { return (flag & finishes) != 0 ? end : restart; });
  mdp.cars.reserve(mdp.states);
  mdp.coasting_move.reserve(mdp.states);
  for_each_drivable(track, [&](int row, int column) {
    for (int row_speed = 1 - keys.limits[0]; row_speed < keys.limits[0]; ++row_speed) {
      const int middle = keys.key(row, column, row_speed, 0);
      for (int column_speed = 1 - keys.limits[1]; column_speed < keys.limits[1]; ++column_speed) {
        if ((search.flags[middle + column_speed] & reached) == 0) continue;
        mdp.next[keys.key(row - row_speed, column - column_speed, row_speed, column_speed)] =
            static_cast<int>(mdp.cars.size());
        mdp.cars.push_back(make_car(row, column, row_speed, column_speed));
        mdp.coasting_move.push_back(middle + column_speed);
      }
    }
    if (track.at(row, column) == Terrain::start) mdp.starts.push_back(mdp.next[keys.key(row, column, 0, 0)]);
  });
}

// A move past the speed limit is the move at it.
void hold_speeds(const Track& track, const CarKeys& keys, Mdp& mdp) {
  const int limit = mdp.speed_limit;
  if (limit >= std::max(keys.limits[0], keys.limits[1])) return;
  for_each_drivable(track, [&](int row, int column) {
    for (int down = -keys.limits[0]; down <= keys.limits[0]; ++down) {
      for (int across = -keys.limits[1]; across <= keys.limits[1]; ++across) {
        mdp.next[keys.key(row, column, down, across)] =
            mdp.next[keys.key(row, column, std::clamp(down, -limit, limit), std::clamp(across, -limit, limit))];
      }
    }
  });
}

}  // namespace

Drive drive(const Track& track, int row, int column, int row_speed, int column_speed) {
  const int n = std::abs(row_speed);
  const int m = std::abs(column_speed);
  for (int i = 0, j = 0; i < n || j < m;) {
    const int lead = (2 * i + 1) * m - (2 * j + 1) * n;
    i += lead <= 0 ? 1 : 0;
    j += lead >= 0 ? 1 : 0;
    const Drive here{Terrain::road, row + (row_speed < 0 ? -i : i), column + (column_speed < 0 ? -j : j)};
    const Terrain terrain = track.at(here.row, here.column);
    if (terrain == Terrain::wall || terrain == Terrain::finish) return {terrain, here.row, here.column};
  }
  return {Terrain::road, row + row_speed, column + column_speed};
}

Mdp racetrack_mdp(Track track, double slip, std::optional<int> max_speed) {
  const CarKeys keys(track, max_speed);
  Mdp mdp{
      .name = track.source, .moves_per_row = keys.per_row, .slip = slip, .speed_limit = max_speed.value_or(INT32_MAX)};
  {
    const Search search = search_track(track, keys, mdp.speed_limit);
    if (slip == 1 || !search.finds_finish) {
      throw InputError("{}: the finish cannot be reached from the start{}", track.source,
                       slip == 1 ? " when every step slips" : "");
    }
    number_states(track, keys, search, mdp);
  }
  hold_speeds(track, keys, mdp);
  mdp.first_pair.resize(mdp.states + 1);
  for (int state = 0; state <= mdp.states; ++state) mdp.first_pair[state] = state * track_actions;
  for (const Car& car : mdp.cars)
    mdp.top_speed = larger(mdp.top_speed, larger(std::abs(car.row_speed), std::abs(car.column_speed)));
  mdp.top_speed = max_speed.value_or(mdp.top_speed);
  mdp.track = std::move(track);
  return mdp;
}

}  // namespace qflip

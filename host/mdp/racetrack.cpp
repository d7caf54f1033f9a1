#include "host/mdp/racetrack.hpp"

#include <algorithm>

#include "host/errors.hpp"

namespace qflip {
namespace {

constexpr Int64 most_keys = 200'000'000;

// Numbers each drivable cell with each velocity. The key stands for a state, and also for the move that starts there.
class CarKeys {
 public:
  CarKeys(const Track& track, std::optional<int> max_speed) : columns_(track.columns) {
    // Reaching speed v from rest covers v(v+1)/2 cells, and a crash may come at one more.
    const auto fastest = [&](int extent) {
      return std::min(max_speed.value_or(INT32_MAX), static_cast<int>(std::sqrt(2.0 * extent)) + 1);
    };
    limits_ = {fastest(track.rows), fastest(track.columns)};
    per_cell_ = (2 * limits_[0] + 1) * (2 * limits_[1] + 1);
    const Int64 drivable = std::ranges::count_if(
        track.cells, [](Terrain cell) { return cell == Terrain::road || cell == Terrain::start; });
    if (drivable * per_cell_ > most_keys) {
      throw InputError("{}: {} cells with {} velocities each is more than {} in all; lower --max-speed", track.source,
                       drivable, per_cell_, most_keys);
    }
    cell_index_.resize(track.cells.size());
    for (int cell = 0; cell < std::ssize(track.cells); ++cell) {
      cell_index_[cell] = static_cast<int>(cells_.size());
      if (track.drivable(cell / columns_, cell % columns_)) cells_.push_back(cell);
    }
  }

  [[nodiscard]] int count() const { return static_cast<int>(cells_.size()) * per_cell_; }

  [[nodiscard]] int key(int row, int column, int row_speed, int column_speed) const {
    return cell_index_[row * columns_ + column] * per_cell_ +
           (std::clamp(row_speed, -limits_[0], limits_[0]) + limits_[0]) * (2 * limits_[1] + 1) +
           std::clamp(column_speed, -limits_[1], limits_[1]) + limits_[1];
  }

  [[nodiscard]] int move(Car car, int action) const {
    const auto [down, across] = acceleration_of(action);
    return key(car.row, car.column, car.row_speed + down, car.column_speed + across);
  }

  [[nodiscard]] Car car(int key) const {
    const int cell = cells_[key / per_cell_];
    const int velocity = key % per_cell_;
    const int width = 2 * limits_[1] + 1;
    const auto narrow = [](int value) { return static_cast<std::int16_t>(value); };
    return {narrow(cell / columns_), narrow(cell % columns_), narrow(velocity / width - limits_[0]),
            narrow(velocity % width - limits_[1])};
  }

 private:
  std::vector<int> cell_index_;
  std::vector<int> cells_;
  int columns_;
  std::array<int, 2> limits_{};
  int per_cell_;
};

// Where a move leads, if not to a key.
constexpr int untried = -1;
constexpr int finishes = -2;
constexpr int crashes = -3;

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
  Mdp mdp{.name = track.source, .slip = slip, .speed_limit = max_speed.value_or(INT32_MAX)};
  std::vector<int> landing(keys.count(), untried);
  std::vector<bool> reached(keys.count());
  std::vector<Car> waiting;
  const auto reach = [&](int row, int column, int row_speed, int column_speed) {
    const int key = keys.key(row, column, row_speed, column_speed);
    if (!reached[key]) waiting.push_back(keys.car(key));
    reached[key] = true;
    return key;
  };
  for (int cell = 0; cell < std::ssize(track.cells); ++cell) {
    if (track.cells[cell] == Terrain::start)
      mdp.starts.push_back(reach(cell / track.columns, cell % track.columns, 0, 0));
  }
  while (!waiting.empty()) {
    const Car car = waiting.back();
    waiting.pop_back();
    for (int action = 0; action < track_actions; ++action) {
      const int key = keys.move(car, action);
      if (landing[key] != untried) continue;
      const Car moving = keys.car(key);
      const Drive result = drive(track, car.row, car.column, moving.row_speed, moving.column_speed);
      landing[key] = result.stopped_by == Terrain::finish ? finishes : crashes;
      if (result.stopped_by == Terrain::road)
        landing[key] = reach(result.row, result.column, moving.row_speed, moving.column_speed);
    }
  }
  if (slip == 1 || std::ranges::find(landing, finishes) == landing.end()) {
    throw InputError("{}: the finish cannot be reached from the start{}", track.source,
                     slip == 1 ? " when every step slips" : "");
  }

  std::vector<int> state_at(keys.count());
  for (int key = 0; key < keys.count(); ++key) {
    if (!reached[key]) continue;
    state_at[key] = mdp.states++;
    mdp.cars.push_back(keys.car(key));
    mdp.first_pair.push_back(mdp.states * track_actions);
  }
  for (int& start : mdp.starts) start = state_at[start];
  for (int& next : landing) next = next >= 0 ? state_at[next] : (next == finishes ? mdp.end() : mdp.restart());
  mdp.next.reserve(mdp.pairs());
  for (const Car& car : mdp.cars) {
    for (int action = 0; action < track_actions; ++action) mdp.next.push_back(landing[keys.move(car, action)]);
    mdp.top_speed = std::max({mdp.top_speed, std::abs(car.row_speed), std::abs(car.column_speed)});
  }
  mdp.top_speed = max_speed.value_or(mdp.top_speed);
  mdp.track = std::move(track);
  return mdp;
}

}  // namespace qflip

#include "host/model/features/space.hpp"

#include <algorithm>
#include <set>
#include <unordered_map>
#include <utility>

#include "host/errors.hpp"

namespace qflip {

Space::Space(const Mdp& mdp, bool of_pairs, std::shared_ptr<const Matrix> given)
    : mdp_(mdp), of_pairs_(of_pairs), given_(std::move(given)) {
  given_ ? measure_given_axes() : measure_own_axes();
  for (int cell = 0; mdp.track && cell < std::ssize(mdp.track->cells); ++cell) {
    if (mdp.track->drivable(cell / mdp.track->columns, cell % mdp.track->columns)) drivable_.push_back(cell);
  }
}

void Space::measure_own_axes() {
  axes_.assign(mdp_.track ? (of_pairs_ ? 6 : 4) : 1, {INFINITY, -INFINITY});
  for (int index = 0; index < size(); ++index) {
    const GridPoint own = point(index);
    for (int k = 0; k < axes(); ++k) {
      axes_[k].low = std::min<double>(axes_[k].low, own[k]);
      axes_[k].high = std::max<double>(axes_[k].high, own[k]);
    }
  }
  for (SpaceAxis& own : axes_) own.levels = own.high - own.low + 1;
}

void Space::measure_given_axes() {
  constexpr int most_axes = 100;
  if (mdp_.track) throw InputError("`coordinates` does not apply to a track, whose states have their own");
  if (given_->rows != mdp_.states || given_->columns < 1 || given_->columns > most_axes) {
    throw InputError("{}: expected {} rows, one for each state of {}, of 1 to {} coordinates, but found {} rows of {}",
                     given_->source, mdp_.states, mdp_.name, most_axes, given_->rows, given_->columns);
  }
  axes_.resize(given_->columns);
  for (int state = 0; state < mdp_.states; ++state) given_grid_.push_back(coordinates(state));
  std::ranges::sort(given_grid_);
  given_grid_.erase(std::ranges::unique(given_grid_).begin(), given_grid_.end());
  for (int k = 0; k < axes(); ++k) {
    std::set<double> values;
    for (const Coordinates& row : given_grid_) values.insert(row[k]);
    axes_[k] = {*values.begin(), *values.rbegin(), static_cast<double>(values.size())};
    Range{0, 1e300}.require(given_->source + ": the range of a coordinate", axes_[k].high - axes_[k].low);
  }
}

GridPoint Space::point(int index) const {
  if (!mdp_.track) return {index};
  const Car& car = mdp_.cars[of_pairs_ ? index / track_actions : index];
  const auto [down, across] = acceleration_of(of_pairs_ ? index % track_actions : coasting);
  return {car.row, car.column, car.row_speed, car.column_speed, down, across};
}

Coordinates Space::coordinates(int index) const {
  if (!given_) {
    const GridPoint own = point(index);
    return {own.begin(), own.begin() + axes()};
  }
  // A terminal state need not be anywhere. Its features are never used, so it borrows a place.
  const auto row = std::span(given_->values).subspan(index * given_->columns, given_->columns);
  if (mdp_.is_terminal(index) && !std::ranges::all_of(row, [](double x) { return std::isfinite(x); }))
    index = mdp_.state_of(0);
  Coordinates values(axes());
  for (int k = 0; k < axes(); ++k) values[k] = given_->finite(index, k);
  return values;
}

Int64 Space::grid_size() const {
  if (given_) return std::ssize(given_grid_);
  if (!mdp_.track) return mdp_.states;
  return std::ssize(drivable_) * square<Int64>(2 * mdp_.top_speed + 1) * (of_pairs_ ? track_actions : 1);
}

// The first steps of a Fisher–Yates shuffle, so a smaller set is the start of a larger one.
std::vector<GridPoint> Space::distinct_grid_points(int count, const RandomStream& stream) const {
  std::unordered_map<Int64, Int64> moved;
  const auto at = [&](Int64 place) { return moved.try_emplace(place, place).first->second; };
  std::vector<GridPoint> points;
  for (int k = 0; k < count; ++k) {
    const RandomBlock bits = stream[k];
    const Int64 place = k + static_cast<Int64>((Uint128{bits[0]} << 32 | bits[1]) * (grid_size() - k) >> 64);
    Int64 index = at(place);
    moved[place] = at(k);
    const auto take = [&index](int levels) { return static_cast<int>(std::exchange(index, index / levels) % levels); };
    if (!mdp_.track) {
      points.push_back({static_cast<int>(index)});
      continue;
    }
    const auto [down, across] = acceleration_of(of_pairs_ ? take(track_actions) : coasting);
    const int row_speed = take(2 * mdp_.top_speed + 1) - mdp_.top_speed;
    const int column_speed = take(2 * mdp_.top_speed + 1) - mdp_.top_speed;
    const int cell = drivable_[index];
    points.push_back({cell / mdp_.track->columns, cell % mdp_.track->columns, row_speed, column_speed, down, across});
  }
  return points;
}

std::vector<Coordinates> Space::centres(int count, const RandomStream& stream) const {
  std::vector<Coordinates> chosen;
  for (const GridPoint& point : distinct_grid_points(count, stream))
    chosen.push_back(given_ ? given_grid_[point[0]] : Coordinates(point.begin(), point.begin() + axes()));
  return chosen;
}

std::vector<double> Space::widths(const FeatureSpec& spec) const {
  if (given_) return spec.widths_of_axes(axes());
  const std::array<double, 3> by_kind = spec.widths();
  std::vector<double> by_axis(axes());
  for (int k = 0; k < axes(); ++k) by_axis[k] = by_kind[k / 2];
  return by_axis;
}

}  // namespace qflip

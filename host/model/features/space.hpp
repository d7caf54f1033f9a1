// The points that features are functions of: states, or on a track pairs.
#pragma once

#include "host/model/features/spec.hpp"
#include "host/model/mdp/mdp.hpp"
#include "kernels/random/philox.hpp"

namespace qflip {

// Row, column, their speeds and their accelerations on a track; elsewhere the state's number alone.
using GridPoint = std::array<int, 6>;

// A value for each axis: those of the GridPoint, or the user's.
using Coordinates = std::vector<double>;

// An axis is taken for `levels` evenly spaced values from `low` to `high`.
struct SpaceAxis {
  double low = 0;
  double high = 0;
  double levels = 1;

  // In [0, 1].
  [[nodiscard]] double scaled(double x) const { return high > low ? (x - low) / (high - low) : 0; }

  // From 0 to levels − 1. Whole on an even grid, even one whose spacing is not a binary fraction.
  [[nodiscard]] double level(double x) const {
    const double place = scaled(x) * (levels - 1);
    return std::abs(place - std::round(place)) <= 1e-12 * levels ? std::round(place) : place;
  }
};

class Space {
 public:
  // Refers to the MDP. `of_pairs` is for tracks only. Throws an InputError if the user's coordinates do not suit.
  Space(const Mdp& mdp, bool of_pairs, std::shared_ptr<const Matrix> given = nullptr);

  [[nodiscard]] int size() const { return of_pairs_ ? mdp_.pairs() : mdp_.states; }
  [[nodiscard]] int axes() const { return static_cast<int>(axes_.size()); }
  [[nodiscard]] const SpaceAxis& axis(int index) const { return axes_[index]; }
  [[nodiscard]] GridPoint point(int index) const;
  [[nodiscard]] Coordinates coordinates(int index) const;

  // A track's grid has every drivable cell with every velocity up to the top speed, reachable or not. The user's has
  // the distinct rows.
  [[nodiscard]] Int64 grid_size() const;
  [[nodiscard]] const std::vector<int>& drivable_cells() const { return drivable_; }
  [[nodiscard]] std::vector<GridPoint> distinct_grid_points(int count, const RandomStream& stream) const;
  [[nodiscard]] std::vector<Coordinates> centres(int count, const RandomStream& stream) const;

  // Of Gaussians, by axis.
  [[nodiscard]] std::vector<double> widths(const FeatureSpec& spec) const;

 private:
  void measure_own_axes();
  void measure_given_axes();

  const Mdp& mdp_;
  bool of_pairs_;
  std::shared_ptr<const Matrix> given_;
  std::vector<SpaceAxis> axes_;
  std::vector<int> drivable_;
  std::vector<Coordinates> given_grid_;  // sorted, so that the states' numbers do not matter
};

}  // namespace qflip

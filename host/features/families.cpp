#include "host/features/families.hpp"

#include <numbers>

#include "host/errors.hpp"
#include "host/features/features.hpp"
#include "kernels/random/distributions.hpp"

namespace qflip {
namespace {

template <class Feature>
FeatureTable dense_table(const Space& space, int columns, Feature feature) {
  return build_table(true, space.size(), columns, [&](int row, auto emit) {
    const Point point = space.point(row);
    for (int j = 0; j < columns; ++j) emit(j, feature(point, j));
  });
}

int dense_columns(int rows, const FeatureSpec& spec, int copies, double columns) {
  require_room_for_features(spec.text, rows, columns + feature_padding, copies * columns);
  return static_cast<int>(columns);
}

FeatureTable hats(const Space& space, int d) {
  return build_table(false, space.size(), d, [&](Int64 index, auto emit) {
    const Int64 spans = space.size() - 1;
    const Int64 left = index * (d - 1) / spans;
    const double beyond = static_cast<double>(index * (d - 1) % spans) / static_cast<double>(spans);
    emit(left, 1 - beyond);
    emit(left + 1, beyond);
  });
}

FeatureTable gaussians(const Space& space, const FeatureSpec& spec, int copies, const RandomStream& stream) {
  const int d = dense_columns(space.size(), spec, copies, spec.count("d", 1, static_cast<double>(space.grid_size())));
  const std::array<double, 3> widths = spec.widths();
  const std::vector<Point> centres = space.distinct_grid_points(d, stream);
  return dense_table(space, d, [&](const Point& point, int j) {
    double sq_distance = 0;
    for (int axis = 0; axis < space.axes(); ++axis)
      sq_distance += square((point[axis] - centres[j][axis]) / widths[axis / 2]);
    return gaussian_of(sq_distance);
  });
}

// Tiling t is displaced along axis k by t·(2k+1)/tilings of a tile, and then needs one more tile on that axis.
FeatureTable tiles(const Space& space, const FeatureSpec& spec, int copies) {
  const Int64 tilings = spec.count("tilings", 1, 10'000);
  const Int64 per_axis = spec.count("tiles", 1, 1e6);
  const auto shift = [&](Int64 tiling, int axis) { return tiling * (2 * axis + 1) % tilings; };
  const auto extent = [&](Int64 tiling, int axis) { return per_axis + (shift(tiling, axis) > 0 ? 1 : 0); };
  std::vector<double> first_column = {0};
  for (Int64 tiling = 0; tiling < tilings; ++tiling) {
    double count = 1;
    for (int axis = 0; axis < space.axes(); ++axis) count *= static_cast<double>(extent(tiling, axis));
    first_column.push_back(first_column.back() + count);
  }
  require_room_for_features(spec.text, space.size(), static_cast<double>(tilings), copies * first_column.back());
  return build_table(false, space.size(), static_cast<int>(first_column.back()), [&](int index, auto emit) {
    const Point point = space.point(index);
    for (Int64 tiling = 0; tiling < tilings; ++tiling) {
      Int64 tile = 0;
      for (int axis = 0; axis < space.axes(); ++axis) {
        // A coordinate stands at the middle of its unit cell. Integers keep the edges exact.
        const Int64 halves = 2 * Int64{space.levels(axis)};
        const Int64 position = 2 * (point[axis] - space.low(axis)) + 1;
        tile = tile * extent(tiling, axis) +
               (position * per_axis * tilings + shift(tiling, axis) * halves) / (halves * tilings);
      }
      emit(static_cast<Int64>(first_column[tiling]) + tile, 1);
    }
  });
}

// The vectors of whole numbers up to `most` each and `total` in all, the last axis fastest.
void list_exponents(int axis, int axes, int most, int total, Point prefix, std::vector<Point>& list) {
  if (axis == axes || axis == std::ssize(prefix)) return list.push_back(prefix);
  for (prefix[axis] = 0; prefix[axis] <= std::min(most, total); ++prefix[axis]) {
    list_exponents(axis + 1, axes, most, total - prefix[axis], prefix, list);
  }
}

FeatureTable monomials(const Space& space, const FeatureSpec& spec, int copies) {
  const int degree = spec.count("degree", 0, 1000);
  double count = 1;
  for (int axis = 1; axis <= space.axes(); ++axis) count = count * (degree + axis) / axis;
  const int d = dense_columns(space.size(), spec, copies, count);
  std::vector<Point> powers;
  list_exponents(0, space.axes(), degree, degree, {}, powers);
  return dense_table(space, d, [&](const Point& point, int j) {
    double product = 1;
    for (int axis = 0; axis < space.axes(); ++axis) product *= std::pow(space.scaled(point, axis), powers[j][axis]);
    return product;
  });
}

FeatureTable cosines(const Space& space, const FeatureSpec& spec, int copies) {
  const int order = spec.count("order", 0, 1e6);
  const int d = dense_columns(space.size(), spec, copies, std::pow(order + 1, space.axes()));
  std::vector<Point> waves;
  list_exponents(0, space.axes(), order, INT32_MAX, {}, waves);
  return dense_table(space, d, [&](const Point& point, int j) {
    double phase = 0;
    for (int axis = 0; axis < space.axes(); ++axis) phase += waves[j][axis] * space.scaled(point, axis);
    // Exactly zero at odd quarter turns, or a column of rounding errors could be scaled up into a feature.
    return std::abs(phase - std::floor(phase) - 0.5) < 1e-12 ? 0.0 : std::cos(std::numbers::pi * phase);
  });
}

}  // namespace

void require_room_for_features(const std::string& name, double rows, double per_row, double columns) {
  if (rows * per_row <= most_feature_entries && columns <= most_weights) return;
  throw InputError(
      "--features: {} is too large to hold, with {:.3g} entries and {:.3g} weights; the limits are {:.3g} and {:.3g}",
      quote(name), rows * per_row, columns, most_feature_entries, most_weights);
}

FeatureTable evaluate_family(const Space& space, const FeatureSpec& spec, int copies, const RandomStream& stream) {
  switch (spec.family) {
    case Family::aggregate: {
      const int d = spec.count("d", 1, space.size());
      return build_table(false, space.size(), d, [&](Int64 index, auto emit) { emit(index * d / space.size(), 1); });
    }
    case Family::hat: return hats(space, spec.count("d", 2, space.size()));
    case Family::rbf: return gaussians(space, spec, copies, stream);
    case Family::tile: return tiles(space, spec, copies);
    case Family::poly: return monomials(space, spec, copies);
    default: return cosines(space, spec, copies);
  }
}

FeatureTable random_features(int rows, const FeatureSpec& spec, const RandomStream& stream) {
  const int d = dense_columns(rows, spec, 1, spec.count("d", 1, most_weights));
  return build_table(true, rows, d, [&](Int64 row, auto emit) {
    for (Int64 j = 0; j < d; ++j) emit(j, normal_doubles(stream[j << 32 | row])[0] / std::sqrt(d));
  });
}

}  // namespace qflip

#include "host/model/features/families.hpp"

#include <numbers>
#include <numeric>

#include "host/errors.hpp"
#include "host/model/features/features.hpp"
#include "kernels/random/distributions.hpp"

namespace qflip {
namespace {

template <class Feature>
FeatureTable dense_table(const Space& space, int columns, Feature feature) {
  return build_table(true, space.size(), columns, [&](int row, auto emit) {
    const Coordinates point = space.coordinates(row);
    for (int j = 0; j < columns; ++j) emit(j, feature(point, j));
  });
}

int dense_columns(int rows, const FeatureSpec& spec, double columns) {
  require_room_for_features(spec.text, rows, columns + feature_padding, columns);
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

FeatureTable gaussians(const Space& space, const FeatureSpec& spec, const RandomStream& stream) {
  const int d = dense_columns(space.size(), spec, count_columns(space, spec));
  const std::vector<double> widths = space.widths(spec);
  const std::vector<Coordinates> centres = space.centres(d, stream);
  return dense_table(space, d, [&](const Coordinates& point, int j) {
    double sq_distance = 0;
    for (int axis = 0; axis < space.axes(); ++axis)
      sq_distance += square((point[axis] - centres[j][axis]) / widths[axis]);
    return gaussian_of(sq_distance);
  });
}

// Tiling t is displaced along axis k by t·(2k+1)/tilings of a tile, and then needs one more tile on that axis.
struct Tilings {
  Int64 tilings;
  Int64 per_axis;
  std::vector<double> first_column = {0};

  Tilings(const Space& space, const FeatureSpec& spec)
      : tilings(spec.count("tilings", 1, 10'000)), per_axis(spec.count("tiles", 1, 1e6)) {
    for (Int64 tiling = 0; tiling < tilings; ++tiling) {
      double count = 1;
      for (int axis = 0; axis < space.axes(); ++axis) count *= static_cast<double>(extent(tiling, axis));
      first_column.push_back(first_column.back() + count);
    }
  }

  [[nodiscard]] Int64 shift(Int64 tiling, int axis) const { return tiling * (2 * axis + 1) % tilings; }
  [[nodiscard]] Int64 extent(Int64 tiling, int axis) const { return per_axis + (shift(tiling, axis) > 0 ? 1 : 0); }
};

FeatureTable tiles(const Space& space, const FeatureSpec& spec) {
  const Tilings grids(space, spec);
  const Int64 tilings = grids.tilings;
  require_room_for_features(spec.text, space.size(), static_cast<double>(tilings), grids.first_column.back());
  return build_table(false, space.size(), static_cast<int>(grids.first_column.back()), [&](int index, auto emit) {
    const Coordinates point = space.coordinates(index);
    for (Int64 tiling = 0; tiling < tilings; ++tiling) {
      Int64 tile = 0;
      for (int axis = 0; axis < space.axes(); ++axis) {
        // A level stands at the middle of its cell. One division, of whole numbers on a grid, keeps the edges exact.
        const double halves = 2 * space.axis(axis).levels;
        const double position = 2 * space.axis(axis).level(point[axis]) + 1;
        const double shifted = position * static_cast<double>(grids.per_axis * tilings) +
                               static_cast<double>(grids.shift(tiling, axis)) * halves;
        tile =
            tile * grids.extent(tiling, axis) + static_cast<Int64>(shifted / (halves * static_cast<double>(tilings)));
      }
      emit(static_cast<Int64>(grids.first_column[tiling]) + tile, 1);
    }
  });
}

// The vectors of whole numbers up to `most` each and `total` in all, the last axis fastest.
std::vector<std::vector<int>> list_exponents(int axes, int most, int total) {
  if (axes == 0) return {{}};
  std::vector<std::vector<int>> list;
  for (const std::vector<int>& prefix : list_exponents(axes - 1, most, total)) {
    const int left = total - std::accumulate(prefix.begin(), prefix.end(), 0);
    for (int last = 0; last <= std::min(most, left); ++last) list.emplace_back(prefix).push_back(last);
  }
  return list;
}

int degree_of(const FeatureSpec& spec) { return spec.count("degree", 0, 1000); }
int order_of(const FeatureSpec& spec) { return spec.count("order", 0, 1e6); }

FeatureTable monomials(const Space& space, const FeatureSpec& spec) {
  const int degree = degree_of(spec);
  const int d = dense_columns(space.size(), spec, count_columns(space, spec));
  const auto powers = list_exponents(space.axes(), degree, degree);
  return dense_table(space, d, [&](const Coordinates& point, int j) {
    double product = 1;
    for (int axis = 0; axis < space.axes(); ++axis)
      product *= std::pow(space.axis(axis).scaled(point[axis]), powers[j][axis]);
    return product;
  });
}

FeatureTable cosines(const Space& space, const FeatureSpec& spec) {
  const int order = order_of(spec);
  const int d = dense_columns(space.size(), spec, count_columns(space, spec));
  const auto waves = list_exponents(space.axes(), order, INT32_MAX);
  return dense_table(space, d, [&](const Coordinates& point, int j) {
    double phase = 0;
    for (int axis = 0; axis < space.axes(); ++axis) phase += waves[j][axis] * space.axis(axis).scaled(point[axis]);
    // Exactly zero at odd quarter turns, or a column of rounding errors could be scaled up into a feature.
    return std::abs(phase - std::floor(phase) - 0.5) < 1e-12 ? 0.0 : std::cos(std::numbers::pi * phase);
  });
}

}  // namespace

void require_room_for_features(const std::string& name, double rows, double per_row, double columns) {
  if (rows * per_row <= most_feature_entries && columns <= most_weights) return;
  const bool too_wide = columns > most_weights;
  throw InputError("`features`: {} is too large to hold, with {:.3g} {}; the limit is {:.3g}", quote(name),
                   too_wide ? columns : rows * per_row, too_wide ? "weights" : "entries",
                   too_wide ? most_weights : most_feature_entries);
}

double count_columns(const Space& space, const FeatureSpec& spec) {
  switch (spec.family) {
    case Family::aggregate: return spec.count("d", 1, space.size());
    case Family::hat: return spec.count("d", 2, space.size());
    case Family::rbf: return spec.count("d", 1, static_cast<double>(space.grid_size()));
    case Family::tile: return Tilings(space, spec).first_column.back();
    case Family::poly: {
      double count = 1;
      for (int axis = 1; axis <= space.axes(); ++axis) count = count * (degree_of(spec) + axis) / axis;
      return count;
    }
    default: return std::pow(order_of(spec) + 1, space.axes());
  }
}

int count_random_columns(const FeatureSpec& spec) { return spec.count("d", 1, most_weights); }

FeatureTable evaluate_family(const Space& space, const FeatureSpec& spec, const RandomStream& stream) {
  switch (spec.family) {
    case Family::aggregate: {
      const auto d = static_cast<int>(count_columns(space, spec));
      return build_table(false, space.size(), d, [&](Int64 index, auto emit) { emit(index * d / space.size(), 1); });
    }
    case Family::hat: return hats(space, static_cast<int>(count_columns(space, spec)));
    case Family::rbf: return gaussians(space, spec, stream);
    case Family::tile: return tiles(space, spec);
    case Family::poly: return monomials(space, spec);
    default: return cosines(space, spec);
  }
}

FeatureTable random_features(int rows, const FeatureSpec& spec, const RandomStream& stream) {
  const int d = dense_columns(rows, spec, count_random_columns(spec));
  return build_table(true, rows, d, [&](Int64 row, auto emit) {
    for (Int64 j = 0; j < d; ++j) emit(j, normal_doubles(stream[j << 32 | row])[0] / std::sqrt(d));
  });
}

}  // namespace qflip

// The feature families, each a function from a point to its features.
#pragma once

#include "host/model/features/space.hpp"
#include "host/model/features/spec.hpp"
#include "kernels/feature_table.hpp"

namespace qflip {

// fill(row, emit) calls emit(column, value) for the row's entries. A dense table can grow by `spare_rows` without being
// copied.
template <class Fill>
FeatureTable build_table(bool dense, int rows, int columns, Fill fill, Int64 spare_rows = 0) {
  FeatureTable table{.kind = dense ? FeatureKind::dense : FeatureKind::sparse, .rows = rows, .columns = columns};
  if (dense) table.values.reserve((rows + spare_rows) * table.stride());
  if (dense) table.values.resize(Int64{rows} * table.stride());
  for (int row = 0; row < rows; ++row) {
    fill(row, [&](Int64 column, double value) {
      if (dense) {
        table.values[Int64{row} * table.stride() + column] = value;
      } else if (value != 0) {
        table.column.push_back(static_cast<int>(column));
        table.values.push_back(value);
      }
    });
    if (!dense) table.first_entry.push_back(static_cast<int>(table.column.size()));
  }
  return table;
}

// For the families that are functions of a point's coordinates.
double count_columns(const Space& space, const FeatureSpec& spec);
FeatureTable evaluate_family(const Space& space, const FeatureSpec& spec, const RandomStream& stream);

int count_random_columns(const FeatureSpec& spec);
FeatureTable random_features(int rows, const FeatureSpec& spec, const RandomStream& stream);

// Throws an InputError if that is past the limit.
void require_room_for_features(const std::string& name, double rows, double per_row, double columns);

}  // namespace qflip

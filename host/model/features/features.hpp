// Builds a feature table for an MDP.
#pragma once

#include "host/input/matrix.hpp"
#include "host/model/features/spec.hpp"
#include "host/model/mdp/mdp.hpp"
#include "kernels/feature_table.hpp"

namespace qflip {

inline constexpr double most_feature_entries = 5e8;  // stored ones
inline constexpr double most_weights = 2e8;

enum class Domain : std::uint8_t { states, pairs };

// `draw` picks one of a random family's feature sets.
FeatureTable make_features(const Mdp& mdp, const FeatureSpec& spec, Domain domain, Uint64 seed, Int64 draw = 0);

// How many weights a learner would have, without building the table. A file must be read to tell, so it gives 0.
double count_features(const Mdp& mdp, const FeatureSpec& spec, Domain domain);

// For FeatureSpec::coordinates.
std::shared_ptr<const Matrix> read_coordinates(const Mdp& mdp, const std::string& path);

// A line for the summary on what the features are functions of. Empty where that is not in doubt.
std::string describe_coordinates(const Mdp& mdp, const FeatureSpec& spec);

// Takes the given rows, and stores them sparsely if most of the entries are zero. The rows of the matrix that `ignored`
// marks count as zeros, whatever they hold. `copies` is as in FeatureTable.
FeatureTable table_of_rows(const Matrix& matrix, const std::vector<Int64>& rows, std::vector<bool> ignored = {},
                           int copies = 0);

// The same features, stored sparsely even if they are a table, and only the given columns (ascending).
FeatureTable select_columns(const FeatureTable& features, const std::vector<int>& columns);

inline Site site_of_pair(const Mdp& mdp, const FeatureTable& features, int state, int pair) {
  return features.copies > 0 ? Site{state, mdp.action_of(pair)} : Site{pair};
}

// On average. A table stores none.
inline double entries_per_row(const FeatureTable& features) {
  return static_cast<double>(features.values.size()) / features.rows;
}

// Calls visit(column, value) for a row's stored entries.
template <class Visit>
void for_each_feature(const FeatureTable& features, int row, Visit visit) {
  if (features.kind == FeatureKind::tabular) return visit(row, 1.0);
  if (features.kind == FeatureKind::sparse) {
    for (int k = features.first_entry[row]; k < features.first_entry[row + 1]; ++k)
      visit(features.column[k], features.values[k]);
    return;
  }
  for (int j = 0; j < features.columns; ++j) visit(j, features.values[Int64{row} * features.stride() + j]);
}

// `weights` has a padded block for each copy.
double linear_value(const FeatureTable& features, Site site, std::span<const double> weights);

}  // namespace qflip

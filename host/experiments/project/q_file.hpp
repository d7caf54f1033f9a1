// A user's Q-values, for `project` and `sweep`.
#pragma once

#include "host/input/matrix.hpp"

namespace qflip {

struct QFile {
  Matrix values;           // a row for each state and a column for each action, with gaps where there is no such action
  bool is_vector = false;  // one row or column, and not a list of pairs
};

// From such a table, or from a list of state, action and q as `solve` writes it. Of `expected`, it takes what tells of
// the rows.
QFile read_q_file(const std::filesystem::path& path, Expected expected);

// For Expected::fits: whether a file of features has a row for each state or for each pair. Empty if it is no such
// file.
std::function<bool(Int64, Int64)> fits_features(const std::filesystem::path& features);

}  // namespace qflip

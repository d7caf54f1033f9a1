// Keeps the row labels that pandas and R write from passing for data.
#pragma once

#include "host/input/matrix.hpp"

namespace qflip {

inline constexpr Int64 most_index_levels = 4;

// True of the headings that only an index has, such as none, "index" and "Unnamed: 0".
bool names_an_index(std::string_view name);

// True of the headings that an index may have, but a feature too, such as "X", "level_0" and "id".
bool may_name_an_index(std::string_view name);

// True of the header of a list of transitions or choices, whose columns are found by name.
bool names_state_and_action(const std::vector<std::string>& header);

// How many of the first columns are surely an index. The last column never is.
Int64 count_index_headings(const std::vector<std::string>& header);

// A number as it is, and an empty label as NaN. Equal texts get equal numbers, above any count.
double to_label(std::string_view field);

// True if the first column counts from 0 or 1. With `restarts` it may begin again, as where pandas has joined tables.
bool counts_rows(const Matrix& matrix, bool restarts = false);

// Removes the first `count` columns. Throws an InputError if one could be data, or if they give another order of rows.
void drop_index(Matrix& matrix, Int64 count, bool any_order);

// Throws an InputError if a column could be an index. The first `whole_columns` are written as whole numbers.
void refuse_possible_index(const Matrix& matrix, Int64 whole_columns, bool had_index);

}  // namespace qflip

// A table of numbers from a user's CSV, .npy or .npz file, or from a caller's array.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/portable.hpp"

namespace qflip {

struct Matrix {
  std::string source;
  Int64 rows = 0;
  Int64 columns = 0;
  std::vector<double> values;       // row-major
  std::vector<std::string> header;  // in lower case; empty if there is none
  std::vector<int> lines;           // where each row stands in a text file
  Int64 index_columns = 0;          // how many were dropped
  std::vector<double> labels;       // the first of them, without repeats

  // Only for a caller that takes a sparse table: `values` are then the entries that these place.
  std::vector<Int64> first_entry;  // by row, and one more
  std::vector<int> column_of;

  // Only for a caller that takes a view: an array's own numbers, in place of `values`.
  std::shared_ptr<const double> borrowed;
  Int64 row_stride = 0;
  Int64 column_stride = 0;

  [[nodiscard]] Int64 row_start(Int64 row) const { return first_entry.empty() ? row * columns : first_entry[row]; }
  std::span<double> stored(Int64 row) { return {values.data() + row_start(row), values.data() + row_start(row + 1)}; }

  // Calls visit(column, value) for a row's stored entries.
  void for_each_stored(Int64 row, auto visit) const {
    if (first_entry.empty()) {
      for (Int64 column = 0; column < columns; ++column) visit(column, (*this)(row, column));
      return;
    }
    const double* entries = borrowed ? borrowed.get() : values.data();
    for (Int64 k = first_entry[row]; k < first_entry[row + 1]; ++k) visit(Int64{column_of[k]}, entries[k]);
  }

  // The same, but it throws an InputError at a gap.
  void for_each_finite(Int64 row, auto visit) const {
    for_each_stored(row, [&](Int64 column, double value) { visit(column, require_finite(value, row, column)); });
  }

  double operator()(Int64 row, Int64 column) const {
    return borrowed ? borrowed.get()[row * row_stride + column * column_stride] : values[row * columns + column];
  }

  // Throws an InputError at a gap.
  [[nodiscard]] double finite(Int64 row, Int64 column) const {
    return require_finite((*this)(row, column), row, column);
  }
  [[nodiscard]] double require_finite(double value, Int64 row, Int64 column) const;

  // "file:line" or "file, row k", for messages.
  [[nodiscard]] std::string where(Int64 row) const;
};

// Where some rows or columns go unused, the reader lets NaNs, infinities and empty cells (as NaN) through.
enum class Gaps : std::uint8_t { refused, allowed };

inline constexpr Int64 most_file_values = 500'000'000;
inline constexpr Int64 most_q_values = 100'000'000;

// What the caller knows of a table.
struct Expected {
  std::vector<Int64> rows;  // any of these. Only they tell pandas' header of 0, 1, 2… from data
  Gaps gaps = Gaps::refused;
  Int64 most_values = most_file_values;
  std::function<bool(Int64 rows, Int64 columns)> fits;  // instead of `rows`; asked only if a file is ambiguous
  bool any_order = false;                               // of a single column's rows
  bool takes_sparse = false;
  bool takes_view = false;         // the caller does not touch Matrix::values, so an array need not be copied
  std::string meaning = "column";  // for the summary
  std::vector<std::string> named;  // the columns that are used, if they are found by name

  [[nodiscard]] bool allows(Int64 found_rows, Int64 found_columns) const;

  // Throws an InputError past most_values.
  void require_room(const std::string& source, Int64 found_rows, Int64 found_columns) const;
};

// True if the name, such as <features>, is that of an array among the run's Inputs.
bool is_array(const std::filesystem::path& name);

// From a file or such an array. Leaves a note of how it was read.
Matrix read_expected_matrix(const std::filesystem::path& path, const Expected& expected);

Matrix parse_csv(std::string_view text, const std::string& source, const Expected& expected = {});
Matrix parse_npy(std::string_view bytes, const std::string& source, const Expected& expected = {});
Matrix read_npz(const std::filesystem::path& path, const Expected& expected);
Matrix read_array(const std::string& name, const Expected& expected);

// Refuses a .npy file of the wrong kind or size from its first bytes, so that the rest need not be read.
void check_npy_header(const std::filesystem::path& path, const Expected& expected);

// One row or one column.
std::vector<double> read_vector(const std::filesystem::path& path, std::optional<Int64> expected_length);

}  // namespace qflip

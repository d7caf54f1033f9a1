#include "host/input/matrix.hpp"

#include <algorithm>

#include "host/errors.hpp"
#include "host/input/file.hpp"
#include "host/input/table_notes.hpp"

namespace qflip {

std::string Matrix::where(Int64 row) const {
  return lines.empty() ? fmt::format("{}, row {}", source, row) : fmt::format("{}:{}", source, lines[row]);
}

double Matrix::require_finite(double value, Int64 row, Int64 column) const {
  if (!std::isfinite(value))
    throw InputError("{}: expected a finite number in column {}, but found {}", where(row), column + 1,
                     std::isnan(value) ? "NaN, or nothing" : "infinity");
  return value;
}

bool Expected::allows(Int64 found_rows, Int64 found_columns) const {
  return fits ? fits(found_rows, found_columns) : std::ranges::count(rows, found_rows) > 0;
}

void Expected::require_room(const std::string& source, Int64 found_rows, Int64 found_columns) const {
  if (found_rows <= most_values / found_columns) return;
  throw InputError("{}: expected at most {:g} values, but found {} rows of {}", source,
                   static_cast<double>(most_values), found_rows, found_columns);
}

namespace {

Matrix read_matrix_file(const std::filesystem::path& path, const Expected& expected) {
  check_npy_header(path, expected);
  const std::string content = read_file(path);
  const bool is_npy = content.starts_with("\x93NUMPY") || path.extension() == ".npy";
  if (content.starts_with("PK\3\4")) return read_npz(path, expected);
  return (is_npy ? parse_npy : parse_csv)(content, path.string(), expected);
}

}  // namespace

Matrix read_expected_matrix(const std::filesystem::path& path, const Expected& expected) {
  Matrix matrix = is_array(path) ? read_array(path, expected) : read_matrix_file(path, expected);
  note_table(matrix, expected);
  return matrix;
}

std::vector<double> read_vector(const std::filesystem::path& path, std::optional<Int64> expected_length) {
  // Under a header of 0, 1, 2… a vector may also lie in one row.
  std::vector<Int64> rows;
  if (expected_length) rows = {*expected_length, 1};
  Matrix matrix = read_expected_matrix(path, {.rows = rows, .most_values = most_q_values});
  if (matrix.rows > 1 && matrix.columns > 1) {
    throw InputError("{}: expected one column or one row of numbers, with no ids, but found {} rows of {}",
                     matrix.source, matrix.rows, matrix.columns);
  }
  return std::move(matrix.values);
}

}  // namespace qflip

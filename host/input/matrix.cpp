#include "host/input/matrix.hpp"

#include "host/errors.hpp"
#include "host/input/file.hpp"

namespace qflip {
namespace {

std::vector<Int64> list_of(std::optional<Int64> count) { return count ? std::vector{*count} : std::vector<Int64>{}; }

}  // namespace

std::string Matrix::where(Int64 row) const {
  return lines.empty() ? fmt::format("{}, row {}", source, row) : fmt::format("{}:{}", source, lines[row]);
}

double Matrix::finite(Int64 row, Int64 column) const {
  const double value = (*this)(row, column);
  if (!std::isfinite(value))
    throw InputError("{}: expected a finite number in column {}, but found {}", where(row), column + 1,
                     std::isnan(value) ? "NaN, or nothing" : "infinity");
  return value;
}

void Expected::require_room(const std::string& source, Int64 found_rows, Int64 found_columns) const {
  if (found_rows <= most_values / found_columns) return;
  throw InputError("{}: expected at most {:g} values, but found {} rows of {}", source,
                   static_cast<double>(most_values), found_rows, found_columns);
}

Matrix read_expected_matrix(const std::filesystem::path& path, const Expected& expected) {
  check_npy_header(path, expected);
  const std::string content = read_file(path);
  const bool is_npy = content.starts_with("\x93NUMPY") || path.extension() == ".npy";
  return is_npy ? parse_npy(content, path.string(), expected) : parse_csv(content, path.string(), expected);
}

Matrix read_matrix(const std::filesystem::path& path, std::optional<Int64> expected_rows, Gaps gaps) {
  return read_expected_matrix(path, {list_of(expected_rows), gaps});
}

std::vector<double> read_vector(const std::filesystem::path& path, std::optional<Int64> expected_length) {
  // Under a header of 0, 1, 2… a vector may also lie in one row.
  std::vector<Int64> rows = list_of(expected_length);
  if (expected_length) rows.push_back(1);
  Matrix matrix = read_expected_matrix(path, {.rows = rows, .most_values = most_q_values});
  if (matrix.rows > 1 && matrix.columns > 1) {
    throw InputError("{}: expected one column or one row of numbers, with no ids, but found {} rows of {}",
                     matrix.source, matrix.rows, matrix.columns);
  }
  return std::move(matrix.values);
}

}  // namespace qflip

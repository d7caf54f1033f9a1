// A table of numbers from a user's CSV or .npy file.
#pragma once

#include <filesystem>
#include <optional>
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

  double operator()(Int64 row, Int64 column) const { return values[row * columns + column]; }

  // Throws an InputError at a gap.
  [[nodiscard]] double finite(Int64 row, Int64 column) const;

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

  // Throws an InputError past most_values.
  void require_room(const std::string& source, Int64 found_rows, Int64 found_columns) const;
};

Matrix read_expected_matrix(const std::filesystem::path& path, const Expected& expected);
Matrix read_matrix(const std::filesystem::path& path, std::optional<Int64> expected_rows = std::nullopt,
                   Gaps gaps = Gaps::refused);

Matrix parse_csv(std::string_view text, const std::string& source, const Expected& expected = {});
Matrix parse_npy(std::string_view bytes, const std::string& source, const Expected& expected = {});

// Refuses a .npy file of the wrong kind or size from its first bytes, so that the rest need not be read.
void check_npy_header(const std::filesystem::path& path, const Expected& expected);

// One row or one column.
std::vector<double> read_vector(const std::filesystem::path& path, std::optional<Int64> expected_length);

}  // namespace qflip

// The arrays that go into an experiment, and the tables that come out.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <variant>
#include <vector>

namespace qflip {

// A matrix or a vector of doubles, wherever an option takes a file. Copies share the numbers, and keep them alive.
struct Array {
  std::int64_t rows = 0;
  std::int64_t columns = 1;
  std::shared_ptr<const double> values;  // entry (i, j) is at i · row_stride + j · column_stride
  std::int64_t row_stride = 1;
  std::int64_t column_stride = 1;
  std::vector<std::string> header;  // the columns' names, if they have any

  // Only for a sparse matrix, as in SciPy's CSR: `values` are then the entries that these place.
  std::vector<std::int64_t> first_entry;  // by row, and one more
  std::vector<int> column_of;

  std::string name;  // for messages and plots; by default that of its option

  // From row-major numbers. Throws an InputError unless they fill whole rows.
  static Array dense(std::vector<double> numbers, std::int64_t columns = 1);
};

// NaN, or empty text, means "does not apply".
struct Column {
  std::string name;
  std::variant<std::vector<std::int64_t>, std::vector<double>, std::vector<std::string>> cells;
};

// One of a run's CSV files.
struct DataFrame {
  std::vector<Column> columns;

  [[nodiscard]] std::int64_t rows() const;
  [[nodiscard]] bool has(const std::string& column) const;

  // These throw an InputError if there is no such column, or if numbers are asked of text.
  [[nodiscard]] std::vector<double> numbers(const std::string& column) const;
  [[nodiscard]] std::vector<std::string> texts(const std::string& column) const;
};

}  // namespace qflip

// Tidy tables, as CSV and as aligned text.
#pragma once

#include <concepts>
#include <filesystem>
#include <functional>
#include <optional>
#include <ostream>
#include <string>
#include <variant>
#include <vector>

#include "api/data.hpp"
#include "kernels/portable.hpp"

namespace qflip {

// An empty cell means "does not apply".
class Cell {
 public:
  Cell() = default;
  Cell(std::integral auto value) : value_(static_cast<Int64>(value)) {}
  Cell(double value) : value_(value) {}
  Cell(std::string value) : value_(std::move(value)) {}
  Cell(const char* value) : value_(value) {}
  template <class T>
  Cell(const std::optional<T>& value) : Cell(value ? Cell(*value) : Cell()) {}

  [[nodiscard]] const auto& value() const { return value_; }
  [[nodiscard]] std::string brief() const;

 private:
  std::variant<std::monostate, Int64, double, std::string> value_;
};

// Cells beside their columns' names. Every row of a table has the same names.
using Row = std::vector<std::pair<const char*, Cell>>;

// Rows are made on demand, so that a large table is never held twice.
struct Table {
  Int64 rows;
  std::function<Row(Int64)> row;
};

// Refers to `items`, which must outlive the table.
template <class Item, class MakeRow>
Table tabulate(const std::vector<Item>& items, MakeRow make_row) {
  return {std::ssize(items), [&items, make_row](Int64 index) { return make_row(items[index]); }};
}

std::vector<Row> rows_of(const Table& table);

// A column holds whole numbers if every cell is one, else numbers if no cell is text, and else text.
DataFrame collect(const Table& table);

// Numbers read back exactly. Text that a spreadsheet would take for a formula gets an apostrophe first.
void write_csv(std::ostream& out, const DataFrame& table, bool header = true);

// Of a file that write_csv wrote. Throws an InputError if a row is of another length than the header.
DataFrame read_data_frame(const std::filesystem::path& path);

// The named columns, or all if there are no names. The middle of a long table is left out.
std::string format_summary(const Table& table, const std::vector<std::string>& columns = {},
                           Int64 shown_at_each_end = 12);

}  // namespace qflip

// Reads a table of numbers as pandas, R, NumPy and spreadsheets save it. What is ambiguous is refused, not guessed.
#include <algorithm>
#include <ranges>
#include <set>

#include "host/errors.hpp"
#include "host/input/csv_rows.hpp"
#include "host/input/index_columns.hpp"
#include "host/input/text.hpp"

namespace qflip {
namespace {

bool is_written_whole(std::string_view field) { return is_digits(field.substr(field.starts_with('-') ? 1 : 0)); }

// Gathers the rows, and then settles what only the whole table can show.
class CsvReader {
 public:
  CsvReader(std::string_view text, const std::string& source, const Expected& expected)
      : rows_(text, source, expected.gaps),
        expected_(expected),
        matrix_{.source = source, .columns = std::ssize(rows_.values()), .header = rows_.header()},
        first_row_(rows_.records().fields()),
        text_size_(std::ssize(text)) {}

  Matrix read() {
    const Int64 most_rows = 1 + rows_.records().count_lines_left();
    Int64 index_columns = rows_.index_columns();
    expected_.require_room(matrix_.source, most_rows - (matrix_.header.empty() ? 1 : 0),
                           matrix_.columns - index_columns);
    matrix_.values.reserve(std::min(most_rows * matrix_.columns, text_size_));
    matrix_.lines.reserve(most_rows);
    while (rows_.next()) add_row();
    const auto is_below_heading = [&](int line) {
      return expected_.gaps == Gaps::allowed && line > rows_.heading_line();
    };
    std::ranges::copy_if(rows_.records().empty_rows(), std::back_inserter(empty_rows_), is_below_heading);

    if (repeats_a_name() && first_row_could_be_header())
      throw InputError("{}: this row could be a second header; keep one row of distinct names", matrix_.where(0));
    if (matrix_.header.empty()) settle_first_row();
    if (matrix_.header.empty()) refuse_possible_decimals();
    if (matrix_.header.empty() && has_unquoted_row_names()) {
      matrix_.header = rows_.short_header();
      matrix_.header.emplace(matrix_.header.begin());
      index_columns = 1;
      --whole_columns_;
    }
    drop_index(matrix_, index_columns, expected_.any_order);
    expected_.require_room(matrix_.source, matrix_.rows, matrix_.columns);
    if (!is_numpys_integers()) refuse_possible_index(matrix_, whole_columns_, index_columns > 0);
    if (!empty_rows_.empty()) settle_empty_rows();
    if (!expected_.named.empty()) require_actions_in_order();
    for (std::string& name : matrix_.header) name = lowercase(name);
    return std::move(matrix_);
  }

 private:
  void add_row() {
    matrix_.values.insert(matrix_.values.end(), rows_.values().begin(), rows_.values().end());
    matrix_.lines.push_back(rows_.records().line());

    const Fields& fields = rows_.records().fields();
    const auto cells = fields | std::views::drop(rows_.index_columns()) | std::views::take(whole_columns_);
    whole_columns_ = std::ranges::find_if_not(cells, is_written_whole) - cells.begin();
    could_be_decimals_ = could_be_decimals_ && fields.size() == 2 && is_written_whole(fields[0]) &&
                         fields[1].find('.') == std::string_view::npos && is_digits(fields[1].substr(0, 1));
    if (matrix_.rows++ > 0 && !whole_below_first_row_ && is_digits(first_row_[0]))
      whole_below_first_row_ = std::ranges::any_of(fields, is_digits);
  }

  // pandas numbers the columns from 0, and leaves some out after a selection. Its real numbers always have a point.
  [[nodiscard]] bool first_row_could_be_header() const {
    if (matrix_.rows < 2 || std::ssize(first_row_) != matrix_.columns || !std::ranges::all_of(first_row_, is_digits))
      return false;
    const auto row = matrix_.values | std::views::take(matrix_.columns);
    if (std::ranges::adjacent_find(row, std::greater_equal()) != row.end()) return false;
    return row.back() + 1 == static_cast<double>(matrix_.columns) || (matrix_.columns > 1 && !whole_below_first_row_);
  }

  // Where pandas' columns have two levels, the upper one repeats its names.
  [[nodiscard]] bool repeats_a_name() const {
    return std::ranges::adjacent_find(matrix_.header) != matrix_.header.end();
  }

  // pandas writes a row of gaps as a spreadsheet writes a blank one, so the expected number of rows decides.
  [[nodiscard]] bool fits_with_empty_rows(Int64 rows) const {
    return !empty_rows_.empty() && std::ssize(empty_rows_) <= text_size_ / matrix_.columns &&
           expected_.allows(rows + std::ssize(empty_rows_), matrix_.columns);
  }

  // Where nothing fixes the number of rows, empty ones after the last value shift no other, and are taken as blank.
  void settle_empty_rows() {
    const bool is_free = expected_.rows.empty() && !expected_.fits;
    const bool as_blank = is_free || expected_.allows(matrix_.rows, matrix_.columns);
    const bool as_rows = is_free ? empty_rows_.front() < matrix_.lines.back() : fits_with_empty_rows(matrix_.rows);
    const bool names_its_rows = std::ranges::any_of(matrix_.header, [](const std::string& name) {
      return lowercase(name) == "action" || lowercase(name) == "idaction";
    });
    if (as_rows && !as_blank) restore_empty_rows();
    if (as_rows && as_blank && !names_its_rows && !expected_.any_order) {
      throw InputError(
          "{}:{}: this row of empty cells could be blank, or a state with no values; remove it, or write nan in it",
          matrix_.source, empty_rows_.front());
    }
  }

  void restore_empty_rows() {
    std::vector<int> lines;
    std::ranges::merge(matrix_.lines, empty_rows_, std::back_inserter(lines));
    std::vector<double> values(lines.size() * matrix_.columns, NAN);
    for (Int64 row = 0; row < matrix_.rows; ++row) {
      const auto place = std::ranges::lower_bound(lines, matrix_.lines[row]) - lines.begin();
      std::ranges::copy(matrix_.stored(row), values.begin() + place * matrix_.columns);
    }
    matrix_.rows = std::ssize(lines);
    matrix_.values = std::move(values);
    matrix_.lines = std::move(lines);
  }

  void settle_first_row() {
    if (!first_row_could_be_header()) return;
    const bool as_data = expected_.allows(matrix_.rows, matrix_.columns);
    const bool as_header = (expected_.allows(matrix_.rows - 1, matrix_.columns) && !(as_data && matrix_.rows == 2)) ||
                           fits_with_empty_rows(matrix_.rows - 1);
    const bool is_in_pandas_style = matrix_.columns > 1 && !whole_below_first_row_;
    if ((expected_.rows.empty() && !expected_.fits) || (as_data && as_header && !is_in_pandas_style)) {
      throw InputError("{}: this row could be data, or a header that numbers the columns; put a header of names first",
                       matrix_.where(0));
    }
    if (!as_header) return;
    matrix_.header.assign(first_row_.begin(), first_row_.end());
    matrix_.values.erase(matrix_.values.begin(), matrix_.values.begin() + matrix_.columns);
    matrix_.lines.erase(matrix_.lines.begin());
    --matrix_.rows;
  }

  // Coordinates and indicators leave out no whole number from 0 or 1 up, and use some twice. Decimals are not so tidy.
  void refuse_possible_decimals() const {
    if (!could_be_decimals_ || rows_.records().separator() != ',') return;
    if (matrix_.rows < (rows_.short_header().empty() ? 3 : 2)) return;
    std::set<double> seconds;
    std::set<std::pair<double, double>> points;
    for (Int64 row = 0; row < matrix_.rows; ++row) {
      seconds.insert(matrix_(row, 1));
      points.emplace(matrix_(row, 0), matrix_(row, 1));
    }
    const bool is_grid = *seconds.rbegin() <= static_cast<double>(seconds.size()) && seconds.size() < points.size() &&
                         std::ssize(points) == matrix_.rows && rows_.short_header().empty();
    if (is_grid || *seconds.rbegin() <= 1) return;
    throw InputError(
        "{}: could be two columns, or one with decimal commas; head two columns f1, f2, or use decimal points",
        matrix_.source);
  }

  // Where columns could be named but are numbered, they are actions, which count by their place.
  void require_actions_in_order() const {
    const std::vector<std::string>& names = matrix_.header;
    if (!std::ranges::all_of(names, is_digits) || std::ranges::is_sorted(names, {}, to_label)) return;
    throw InputError("{}: its columns are numbered {}; put them in order", matrix_.source, fmt::join(names, ", "));
  }

  // pandas does not separate by spaces, and R does not count from 0.
  [[nodiscard]] bool is_numpys_integers() const {
    return matrix_.header.empty() && rows_.records().separator() == ' ' && matrix_(0, 0) == 0 &&
           whole_columns_ == std::min(matrix_.columns, most_index_levels);
  }

  // R numbers the rows from 1, and keeps the numbers through a selection.
  [[nodiscard]] bool has_unquoted_row_names() const {
    if (rows_.short_header().empty() || whole_columns_ == 0 || matrix_(0, 0) != 1 || matrix_.rows < 2) return false;
    return rows_.records().separator() != ',' &&
           std::ranges::all_of(std::views::iota(Int64{1}, matrix_.rows),
                               [&](Int64 row) { return matrix_(row, 0) > matrix_(row - 1, 0); });
  }

  CsvRows rows_;
  const Expected& expected_;
  Matrix matrix_;
  Fields first_row_;
  Int64 text_size_;
  std::vector<int> empty_rows_;              // their lines
  Int64 whole_columns_ = most_index_levels;  // how many after the index are written as whole numbers throughout
  bool whole_below_first_row_ = false;
  bool could_be_decimals_ = true;
};

}  // namespace

Matrix parse_csv(std::string_view text, const std::string& source, const Expected& expected) {
  return CsvReader(text, source, expected).read();
}

}  // namespace qflip

#include "host/input/index_columns.hpp"

#include <algorithm>
#include <numeric>
#include <ranges>
#include <span>
#include <unordered_set>

#include "host/errors.hpp"
#include "host/input/text.hpp"

namespace qflip {
namespace {

constexpr double first_text_label = 0x1p63;

struct NumberedName {
  std::string stem;  // in lower case
  std::optional<double> number;
};

NumberedName split_number(std::string_view name) {
  const std::size_t end = name.find_last_not_of("0123456789") + 1;
  return {lowercase(name.substr(0, end)), to_number(name.substr(end))};
}

// Names such as f1, f2 or V1, V2 show that the first column is one of the data.
bool starts_a_series(const std::vector<std::string>& header, Int64 column) {
  const NumberedName first = split_number(header[column]);
  const NumberedName second = split_number(header[column + 1]);
  return first.stem == second.stem && first.number && second.number > first.number &&
         !may_name_an_index(header[column]);
}

bool is_whole(double value) { return value == std::floor(value); }

bool every_row(const Matrix& matrix, auto test) {
  return std::ranges::all_of(std::views::iota(Int64{0}, matrix.rows), test);
}

bool is_constant(const Matrix& matrix, Int64 column) {
  return every_row(matrix, [&](Int64 row) { return matrix(row, column) == matrix(0, column); });
}

bool is_whole_column(const Matrix& matrix, Int64 column) {
  return every_row(matrix, [&](Int64 row) { return is_whole(matrix(row, column)); });
}

[[noreturn]] void refuse_column(const Matrix& matrix, Int64 column) {
  throw InputError(
      "{}: {} could be an index; remove it (index=False in pandas, row.names=FALSE in R) or, if it is data, head the "
      "columns f1, f2 and so on",
      matrix.source, matrix.header.empty() ? "the first column" : "the column " + quote(matrix.header[column]));
}

struct Key {
  Int64 columns;  // how many it takes to tell every row from every other
  bool ascending;
};

// Looks at `count` columns of whole numbers from `first` on.
std::optional<Key> find_key(const Matrix& matrix, Int64 first, Int64 count) {
  const auto cells = [&](int row) { return std::span(&matrix.values[row * matrix.columns + first], count); };
  const auto before = [&](int a, int b) { return std::ranges::lexicographical_compare(cells(a), cells(b)); };
  std::vector<int> order(matrix.rows);
  std::iota(order.begin(), order.end(), 0);
  Key key{1, std::ranges::is_sorted(order, before)};
  if (!key.ascending) std::ranges::sort(order, before);
  for (std::size_t k = 1; k < order.size() && key.columns <= count; ++k) {
    const auto row = cells(order[k]);
    key.columns = std::max(key.columns, std::ranges::mismatch(row, cells(order[k - 1])).in1 - row.begin() + 1);
  }
  return key.columns <= count ? std::optional(key) : std::nullopt;
}

// Small tables of whole numbers have distinct rows by chance, so they need more signs.
bool starts_with_labels(const Matrix& matrix, Int64 whole_columns) {
  if (matrix.rows == 2) {
    const auto is_bit = [](double value) { return value == 0 || value == 1; };
    return whole_columns > 0 && counts_rows(matrix) && !std::ranges::all_of(matrix.values, is_bit);
  }
  if (whole_columns == 0 || is_constant(matrix, 0)) return false;
  if (matrix.header.empty() && counts_rows(matrix)) return true;
  const bool has_fractions =
      std::ranges::any_of(matrix.values, [](double value) { return std::isfinite(value) && !is_whole(value); });
  if (has_fractions && counts_rows(matrix, /*restarts=*/true)) return true;
  const std::optional<Key> key = find_key(matrix, 0, std::min(whole_columns, matrix.columns - 1));
  if (!key || matrix.rows < 2 * key->columns) return false;
  if (matrix.rows >= 10 && key->columns == 1) return true;
  return (key->ascending || has_fractions) && every_row(matrix, [&](Int64 row) { return matrix(row, 0) >= 0; });
}

bool is_named_like_its_labels(const Matrix& matrix, Int64 column) {
  const std::string& name = matrix.header[column];
  if (name.empty()) return false;
  if (names_an_index(name)) return !split_number(name).stem.starts_with("unnamed: ") || name.find(": 0") == 7;
  if (!may_name_an_index(name) || !is_whole_column(matrix, column)) return false;
  // One level of several repeats its values, but unlike an indicator it may pass 1.
  const bool is_level =
      split_number(name).stem == "level_" && !every_row(matrix, [&](Int64 row) { return matrix(row, column) <= 1; });
  return is_level || find_key(matrix, column, 1);
}

void require_true_index(const Matrix& matrix, Int64 count) {
  // R's cbind(1, x) leaves its columns without names too, and ",1,2" may be a first row with a gap.
  const bool could_be_row = is_digits(matrix.header[count]) && matrix.header[count] != "0";
  for (Int64 column = 0; column < count; ++column) {
    const auto is_label = [&](Int64 row) { return std::isnan(matrix(row, column)) || is_whole(matrix(row, column)); };
    const bool needs_labels = (column > 0 || could_be_row) && matrix.header[column].empty();
    if (is_constant(matrix, column) || (needs_labels && !every_row(matrix, is_label))) {
      throw InputError("{}: column {} is headed like an index, but its values could be data; name it, or remove it",
                       matrix.source, column + 1);
    }
  }
  if (std::isnan(matrix(0, 0)) && !std::isnan(matrix(matrix.rows - 1, 0)))
    throw InputError("{}: has no index, so it could be a second header; keep one row of names", matrix.where(0));
}

// Where rows are matched by position, an index that gives another order means a mistake in one or the other.
void require_rows_in_order(const Matrix& matrix, Int64 count) {
  const auto refuse = [](const std::string& where) {
    throw InputError(
        "{}: the index repeats or goes back, but rows count in the order of the file; sort the table by its "
        "index, or save it without one (index=False in pandas, row.names=FALSE in R)",
        where);
  };
  // Text has no order to check, but the rows that share a label must stand together.
  std::vector<std::unordered_set<double>> seen(count);
  for (Int64 row = 1; row < matrix.rows; ++row) {
    Int64 level = 0;
    while (level < count && matrix(row, level) == matrix(row - 1, level)) ++level;
    if (level == count) refuse(matrix.where(row));
    const double before = matrix(row - 1, level);
    const double label = matrix(row, level);
    if (label < first_text_label && before < first_text_label ? label < before : seen[level].contains(label))
      refuse(matrix.where(row));
    if (before >= first_text_label) seen[level].insert(before);
    while (++level < count) seen[level] = std::unordered_set<double>();
  }
  // After reset_index(), a new count stands before the old labels.
  for (Int64 level = 1; level < count; ++level) {
    if (!is_whole_column(matrix, level) || matrix(0, level) >= first_text_label) continue;
    if (const auto key = find_key(matrix, level, 1); key && !key->ascending) refuse(matrix.source);
  }
}

}  // namespace

double to_label(std::string_view field) {
  const double number = to_number(field).value_or(NAN);
  if (std::isfinite(number) || field.empty()) return number;
  return first_text_label + static_cast<double>(std::hash<std::string_view>()(field) >> 1);
}

bool counts_rows(const Matrix& matrix, bool restarts) {
  const double first = matrix(0, 0);
  const auto follows = [&](Int64 row) {
    return row == 0 || matrix(row, 0) == matrix(row - 1, 0) + 1 || (restarts && row > 2 && matrix(row, 0) == first);
  };
  return (first == 0 || first == 1) && every_row(matrix, follows);
}

bool names_an_index(std::string_view name) {
  const auto [stem, number] = split_number(name);
  if (number) return stem.starts_with("unnamed: ") || stem == "...";
  return stem.empty() || stem == "index" || stem == "row.names" || stem == "rownames" || stem == "rowname";
}

bool may_name_an_index(std::string_view name) {
  const auto [stem, number] = split_number(name);
  if (number) return stem == "level_" || stem == "x.";
  return name == "X" || stem == "id" || stem == "idx" || stem == "rowid" || stem.ends_with("_id");
}

bool names_state_and_action(const std::vector<std::string>& header) {
  const auto has = [&](std::string_view name, std::string_view synonym) {
    return std::ranges::any_of(header, [&](auto& own) { return lowercase(own) == name || lowercase(own) == synonym; });
  };
  return (has("state", "idstatefrom") || has("state", "idstate")) && has("action", "idaction");
}

Int64 count_index_headings(const std::vector<std::string>& header) {
  Int64 count = 0;
  for (Int64 column = 0; column + 1 < std::ssize(header); ++column) {
    if (names_an_index(header[column])) {
      count = column + 1;
    } else if (lowercase(header[column]) != "level_0") {  // a second reset_index() puts this before "index"
      break;
    }
  }
  return count;
}

void drop_index(Matrix& matrix, Int64 count, bool any_order) {
  if (count == 0) return;
  const Int64 kept = matrix.columns - count;
  if (matrix.rows > 1 && !names_state_and_action(matrix.header)) {
    require_true_index(matrix, count);
    if (!any_order || kept > 1) require_rows_in_order(matrix, count);
    for (Int64 row = 0; row < matrix.rows; ++row) {
      if (row == 0 || matrix(row, 0) != matrix(row - 1, 0)) matrix.labels.push_back(matrix(row, 0));
    }
  }
  matrix.index_columns = count;
  for (Int64 row = 0; row < matrix.rows; ++row) {
    const auto end = matrix.values.begin() + (row + 1) * matrix.columns;
    std::copy(end - kept, end, matrix.values.begin() + row * kept);
  }
  matrix.values.resize(matrix.rows * kept);
  matrix.header.erase(matrix.header.begin(), matrix.header.begin() + count);
  matrix.columns = kept;
}

void refuse_possible_index(const Matrix& matrix, Int64 whole_columns, bool had_index) {
  if (matrix.columns < 2 || matrix.rows < 2 || names_state_and_action(matrix.header)) return;
  for (Int64 column = 0; column < std::ssize(matrix.header); ++column) {
    if (is_named_like_its_labels(matrix, column)) refuse_column(matrix, column);
  }
  const bool is_data = !matrix.header.empty() &&
                       (starts_a_series(matrix.header, 0) || (had_index && !may_name_an_index(matrix.header[0])));
  if (!is_data && starts_with_labels(matrix, whole_columns)) refuse_column(matrix, 0);
}

}  // namespace qflip

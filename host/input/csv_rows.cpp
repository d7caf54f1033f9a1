#include "host/input/csv_rows.hpp"

#include <algorithm>
#include <ranges>
#include <regex>

#include "host/errors.hpp"
#include "host/input/index_columns.hpp"
#include "host/input/text.hpp"

namespace qflip {
namespace {

// Also reads a truth value, a gap, a decimal comma and a typeset minus.
std::optional<double> to_cell_value(std::string_view field) {
  if (field.empty()) return NAN;
  if (field.size() <= 5 && !is_digit(field[0])) {
    const std::string word = lowercase(field);
    if (word == "true" || word == "false") return word == "true" ? 1 : 0;
    if (word == "na" || word == "n/a" || word == "null") return NAN;
  }
  thread_local std::string text;  // keeps its memory from cell to cell
  text = field;
  if (text.starts_with("−")) text.replace(0, std::string_view("−").size(), "-");
  if (const std::size_t comma = text.find(','); comma != std::string::npos) text[comma] = '.';
  return to_number(text);
}

bool is_cell_value(std::string_view field) { return to_cell_value(field).has_value(); }

// Also true of a mistyped number, which must not pass for a column's name.
bool resembles_number(std::string_view field) {
  const std::size_t first = field.find_first_not_of("+-.");
  if (first == std::string_view::npos || names_an_index(field)) return false;
  return is_digit(field[first]) || is_cell_value(field) || starts_with_error_value(field);
}

// A line such as "about 0.5", "(1.5)" or "５", which is more likely a spoilt value than a title.
bool is_stray_value(const Fields& fields) {
  static const std::regex spoilt("\\s\\d+[.,]\\d|^[^A-Za-z]*(\\d|\xEF\xBC[\x90-\x99])[^A-Za-z]*$");
  return fields.size() == 1 && fields[0].size() < 30 && std::regex_search(fields[0].begin(), fields[0].end(), spoilt);
}

// In a single column, "" is a gap among numbers, but a blank row above the header.
bool is_blank_above_text(const Records& records) {
  if (records.fields().size() > 1 || !records.fields()[0].empty()) return false;
  Records ahead = records;
  return ahead.next() && !ahead.fields()[0].empty() && !resembles_number(ahead.fields()[0]);
}

// pandas numbers the columns that have no names, after the headings of the index.
bool numbers_its_columns(const Fields& fields) {
  const auto first = std::ranges::find_if(fields, resembles_number);
  if (first == fields.begin() || first == fields.end()) return false;
  if (names_an_index(fields[0]) && *first == "0") return true;
  return std::all_of(first, fields.end(), is_digits) &&
         (names_an_index(fields[0]) || (*first == "0" && (first + 1 == fields.end() || first[1] == "1")));
}

// numpy.savetxt writes its header as a comment.
std::vector<std::string> names_in_comment(std::string_view comment, char separator) {
  std::vector<std::string> names;
  for (const std::string_view name : split(trim(comment.substr(comment.find('#') + 1)), separator)) {
    if (!name.empty()) names.emplace_back(trim(name));
  }
  return names;
}

}  // namespace

CsvRows::CsvRows(std::string_view text, const std::string& source, Gaps gaps)
    : records_(text, source), allows_gaps_(gaps == Gaps::allowed) {
  read_up_to_data();
  first_line_ = records_.line();
  values_.resize(header_.empty() ? records_.fields().size() : header_.size());
  // The empty cells that end a first row are gaps if another row has values there.
  if (!allows_gaps_ || !header_.empty() || records_.width() == values_.size()) return;
  for (Records ahead = records_; ahead.next() && ahead.fields().size() <= records_.width();)
    values_.resize(std::max(values_.size(), ahead.fields().size()));
}

void CsvRows::read_up_to_data() {
  std::vector<std::string> above;
  bool above_is_quoted = false;
  std::string suspect;  // the complaint about a row that may have been meant as data
  while (records_.next()) {
    if (is_blank_above_text(records_)) continue;
    const Fields& fields = records_.fields();
    // R's write.table gives the row names no heading, and quotes them like the other names.
    const bool quoted_like_r = above_is_quoted && records_.quoted_fields() == 1 && records_.begins_with_quote();
    const bool has_row_name =
        !above.empty() && above.size() + 1 == fields.size() && !names_an_index(fields[0]) &&
        (resembles_number(fields[0]) ? is_digits(fields[0]) && (quoted_like_r || names_state_and_action(above))
                                     : quoted_like_r || !numbers_its_columns(fields));
    const bool fits = above.size() == fields.size() || (above.size() > fields.size() && records_.separator() != ' ');
    if (has_row_name) above.emplace(above.begin());
    index_columns_ = has_row_name || fits ? count_index_headings(above) : 0;
    const bool numbered = index_columns_ == 0 && numbers_its_columns(fields) &&
                          (!fits || (names_an_index(fields[0]) && !names_state_and_action(above)));
    const auto cells = fields.begin() + std::min(index_columns_, std::ssize(fields));
    if (!numbered && std::all_of(cells, fields.end(), is_cell_value)) {
      // Numbers over an empty index are a first row, in a table that starts in the second column.
      const bool lost_row = index_columns_ > 0 && fields[0].empty() && resembles_number(above.back());
      if (lost_row) throw InputError("{}", not_a_number(fields[0]));
      if (has_row_name || fits) return header_.swap(above);
      if (!suspect.empty()) break;
      return seek_other_header(std::move(above));
    }
    above.clear();
    above_is_quoted = records_.quoted_fields() >= std::ssize(fields);
    if (numbered || (!is_stray_value(fields) && std::ranges::none_of(fields, resembles_number))) {
      above.assign(fields.begin(), fields.end());
      heading_line_ = records_.line();
    } else if (suspect.empty()) {
      suspect = not_a_number(*std::find_if_not(cells, fields.end(), is_cell_value));
    } else {
      break;  // two such rows are data with a column of text, not titles
    }
  }
  throw InputError("{}", suspect.empty() ? records_.source() + ": holds no numbers" : suspect);
}

// For a table whose line above is not as wide as its rows.
void CsvRows::seek_other_header(std::vector<std::string> above) {
  std::vector<std::string> commented = names_in_comment(records_.last_comment(), records_.separator());
  if (commented.size() == records_.fields().size() && names_state_and_action(commented)) {
    header_ = std::move(commented);
  } else if (above.size() + 1 == records_.fields().size()) {
    short_header_ = std::move(above);
  }
}

std::string CsvRows::not_a_number(std::string_view field) const {
  const Fields& fields = records_.fields();
  const bool could_be_label =
      fields.size() > 1 && field.data() == fields[0].data() && !field.empty() && !resembles_number(field);
  return fmt::format("{}:{}: expected a finite number, but found {}{}", records_.source(), records_.line(),
                     field.empty() ? "an empty cell" : quote(field),
                     could_be_label ? "; if that column names the rows, remove it or head it 'index'" : "");
}

void CsvRows::refuse_length() const {
  const bool could_be_decimal =
      records_.separator() == ',' && records_.fields().size() + values_.size() == 3 && header_.size() < 2;
  throw InputError("{}:{}: found {} values, but {} has {}{}", records_.source(), records_.line(),
                   records_.fields().size(), header_.empty() ? fmt::format("line {}", first_line_) : "the header",
                   values_.size(), could_be_decimal ? "; a single column needs decimal points, not commas" : "");
}

double CsvRows::read_cell(std::string_view field) {
  const std::optional<double> value = to_cell_value(field);
  if (const std::size_t comma = comma_marks_decimals_ ? field.size() : field.find(','); comma < field.size()) {
    const std::size_t digit = field.find_first_of("0123456789,");
    comma_marks_decimals_ = field.size() - comma != 4 || comma - digit > 3 || field[digit] == '0';
    if (comma_line_ == 0) std::tie(comma_line_, comma_example_) = std::pair(records_.line(), field);
  }
  if (!value || (!allows_gaps_ && !std::isfinite(*value))) throw InputError("{}", not_a_number(field));
  return *value;
}

void CsvRows::require_one_decimal_mark() const {
  if (comma_line_ == 0) return;
  if (point_line_ != 0) {
    throw InputError("{}:{}: {} has a comma, but line {} has a decimal point; use one mark, and none for thousands",
                     records_.source(), comma_line_, quote(comma_example_), point_line_);
  }
  if (!comma_marks_decimals_ && records_.separator() != ';') {
    throw InputError("{}:{}: the comma in {} could mark decimals or thousands; use a decimal point, or no mark",
                     records_.source(), comma_line_, quote(comma_example_));
  }
}

bool CsvRows::next() {
  if (std::exchange(started_, true) && !records_.next()) {
    require_one_decimal_mark();
    return false;
  }
  const Fields& fields = records_.fields();
  if (fields.size() > values_.size() || (allows_gaps_ ? records_.width() : fields.size()) < values_.size())
    refuse_length();
  for (Int64 column = 0; column < std::ssize(fields); ++column) {
    const double number = records_.numbers()[column];
    const auto read = [&] { return column < index_columns_ ? to_label(fields[column]) : read_cell(fields[column]); };
    values_[column] = std::isfinite(number) ? number : read();
  }
  const auto has_point = [](std::string_view field) { return std::ranges::find(field, '.') != field.end(); };
  if (point_line_ == 0 && std::ranges::any_of(fields | std::views::drop(index_columns_), has_point))
    point_line_ = records_.line();
  std::fill(values_.begin() + std::ssize(fields), values_.end(), NAN);
  return true;
}

}  // namespace qflip

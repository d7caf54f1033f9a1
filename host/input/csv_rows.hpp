// The header and the rows of numbers in delimited text, one row at a time.
#pragma once

#include "host/input/matrix.hpp"
#include "host/input/records.hpp"

namespace qflip {

// Refers to the text.
class CsvRows {
 public:
  // Passes the titles and the header. Throws an InputError if no row of numbers follows.
  CsvRows(std::string_view text, const std::string& source, Gaps gaps);

  bool next();

  // These two include the index columns, where an empty label is NaN. The header is empty if there is none.
  [[nodiscard]] const std::vector<double>& values() const { return values_; }
  [[nodiscard]] const std::vector<std::string>& header() const { return header_; }
  [[nodiscard]] Int64 index_columns() const { return index_columns_; }

  // Without a header, the line above if it is one name short: a title, or R's header over unquoted row names.
  [[nodiscard]] const std::vector<std::string>& short_header() const { return short_header_; }
  [[nodiscard]] const Records& records() const { return records_; }
  [[nodiscard]] int heading_line() const { return heading_line_; }  // of the header or the last title

 private:
  void read_up_to_data();
  void seek_other_header(std::vector<std::string> above);
  [[nodiscard]] std::string not_a_number(std::string_view field) const;
  [[noreturn]] void refuse_length() const;
  double read_cell(std::string_view field);
  void require_one_decimal_mark() const;

  Records records_;
  bool allows_gaps_;
  std::vector<std::string> header_;
  std::vector<std::string> short_header_;
  std::vector<double> values_;
  Int64 index_columns_ = 0;
  int heading_line_ = 0;
  int first_line_ = 0;
  bool started_ = false;

  // "1,234" alone could be either of two numbers, so the marks of the whole file decide.
  int point_line_ = 0;
  int comma_line_ = 0;
  std::string_view comma_example_;
  bool comma_marks_decimals_ = false;
};

}  // namespace qflip

// Splits delimited text into fields, whichever separator it uses.
#pragma once

#include <string>
#include <vector>

#include "host/input/file.hpp"
#include "kernels/portable.hpp"

namespace qflip {

using Fields = std::vector<std::string_view>;

// True of #N/A, #DIV/0! and their like in any language: a word in capitals, or one that ends in ! or ?. It is no
// comment.
bool starts_with_error_value(std::string_view text);

// Skips blank rows, and comments that begin with '#'. Refers to the text.
class Records {
 public:
  Records(std::string_view text, const std::string& source);

  bool next();

  // Trimmed, and without the empty fields that spreadsheets leave at the end. A doubled quotation mark stays doubled.
  [[nodiscard]] const Fields& fields() const { return fields_; }
  [[nodiscard]] std::size_t width() const { return width_; }  // with those

  // Each field's value if it is a plain number, or else NaN. Reading it is the quickest way to find its end.
  [[nodiscard]] const double* numbers() const { return numbers_.data(); }
  [[nodiscard]] Int64 quoted_fields() const { return quoted_fields_; }
  [[nodiscard]] bool begins_with_quote() const { return lines_.text().starts_with('"'); }
  [[nodiscard]] int line() const { return lines_.number(); }
  [[nodiscard]] char separator() const { return separator_; }
  [[nodiscard]] const std::string& source() const { return source_; }

  // Of what was skipped so far: the latest comment, and the lines that hold nothing but separators.
  [[nodiscard]] std::string_view last_comment() const { return last_comment_; }
  [[nodiscard]] const std::vector<int>& empty_rows() const { return empty_rows_; }

  // A bound on the records to come, at a fraction of the cost of splitting them.
  [[nodiscard]] Int64 count_lines_left() const;

 private:
  void split_line();
  const char* take_text_field(const char* first);
  const char* find_closing_quote(const char* opening);

  Lines lines_;
  std::string source_;
  char separator_;
  Fields fields_;
  std::size_t width_ = 0;
  std::vector<double> numbers_;
  Int64 quoted_fields_ = 0;
  std::string_view last_comment_;
  std::vector<int> empty_rows_;
};

}  // namespace qflip

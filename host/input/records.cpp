#include "host/input/records.hpp"

#include <algorithm>
#include <array>

#include "host/errors.hpp"
#include "host/input/number_scan.hpp"
#include "host/input/text.hpp"

namespace qflip {
namespace {

constexpr std::size_t most_fields = 10'000'000;

bool is_padding(char c) { return c == ' ' || c == '\t'; }

inline bool is_comment(std::string_view line) {
  while (!line.empty() && is_padding(line.front())) line.remove_prefix(1);
  return line.starts_with('#') && !starts_with_error_value(line);
}

// The last line with a digit decides, since titles and headers may hold any punctuation.
char find_separator(std::string_view text) {
  std::string_view sample;
  while (!text.empty() && (is_comment(sample) || std::ranges::none_of(sample, is_digit))) sample = take_last_line(text);
  std::array<bool, 256> unquoted{};
  bool quoted = false;
  sample = trim(sample);
  for (std::size_t i = 0; i < sample.size(); ++i) {
    const unsigned char c = sample[i];
    quoted = quoted != (c == '"');
    const bool pads =
        c == '\t' && (trim(sample.substr(0, i)).ends_with(',') || trim(sample.substr(i)).starts_with(','));
    unquoted[c] = unquoted[c] || (!quoted && !pads);
  }
  for (const char candidate : {';', '|', '\t', ',', ' '}) {
    if (unquoted[static_cast<unsigned char>(candidate)]) return candidate;
  }
  return ',';
}

}  // namespace

bool starts_with_error_value(std::string_view text) {
  const std::string_view word = text.substr(0, text.find_first_of(" \t,;|"));
  if (word.starts_with("Err:")) return true;  // LibreOffice's
  const auto is_capital = [](unsigned char c) { return (c >= 'A' && c <= 'Z') || c > 127; };
  if (word.size() < 3 || word[0] != '#' || !is_capital(word[1]) || word.ends_with(':')) return false;
  return word.ends_with('!') || word.ends_with('?') ||
         std::ranges::none_of(word, [](char c) { return c >= 'a' && c <= 'z'; });
}

Records::Records(std::string_view text, const std::string& source)
    : lines_(text, source), source_(source), separator_(find_separator(text)) {}

// Moves on to the line where the field ends.
const char* Records::find_closing_quote(const char* opening) {
  const int first_line = line();
  for (const char* at = opening + 1;;) {
    const char* end = lines_.text().end();
    at = std::find(at, end, '"');
    if (at == end) {
      if (!lines_.next()) throw InputError("{}:{}: a quotation mark is never closed", source_, first_line);
    } else if (at + 1 != end && at[1] == '"') {
      at += 2;
    } else {
      return at;
    }
  }
}

// Returns where the field ends.
const char* Records::take_text_field(const char* first) {
  const auto pads = [&](char c) { return is_padding(c) && (c != separator_ || c == ' '); };
  first = std::find_if_not(first, lines_.text().end(), pads);
  const char* closing = first != lines_.text().end() && *first == '"' ? find_closing_quote(first) : nullptr;
  const char* stop = std::find(closing == nullptr ? first : closing, lines_.text().end(), separator_);
  const char* last = stop;
  while (last != first && is_padding(last[-1])) --last;
  const bool quoted = closing != nullptr && closing + 1 == last;
  fields_.push_back(quoted ? trim({first + 1, closing}) : std::string_view(first, last));
  quoted_fields_ += quoted ? 1 : 0;
  return stop;
}

void Records::split_line() {
  fields_.clear();
  quoted_fields_ = 0;
  NumberScanner scanner;
  std::size_t column = 0;
  const char* end = lines_.text().end();
  for (const char* first = lines_.text().begin();;) {
    if (column == numbers_.size()) {
      if (column == most_fields) throw InputError("{}:{}: a row holds at most {} values", source_, line(), most_fields);
      numbers_.emplace_back();
    }
    double& number = numbers_[column++];
    const char* stop = scanner.scan(first, end, number);
    if (stop != nullptr && (stop == end || *stop == separator_)) {
      fields_.emplace_back(first, stop);
    } else {
      number = NAN;
      stop = take_text_field(first);
      end = lines_.text().end();
    }
    if (stop == end) return;
    first = stop + 1;
  }
}

bool Records::next() {
  while (lines_.next()) {
    if (is_comment(lines_.text())) {
      last_comment_ = lines_.text();
      continue;
    }
    split_line();
    width_ = fields_.size();
    if (lines_.text() == R"("")") return true;  // how pandas writes a missing value in a single column
    while (!fields_.empty() && fields_.back().empty()) fields_.pop_back();
    if (!fields_.empty()) return true;
    if (width_ > 1 && separator_ != ' ') empty_rows_.push_back(line());
  }
  return false;
}

Int64 Records::count_lines_left() const {
  const auto is_content = [&](char c) { return c != separator_ && !is_padding(c); };
  Int64 count = 0;
  for (Lines rest = lines_; rest.next();) {
    if (std::ranges::any_of(rest.text(), is_content) && !is_comment(rest.text())) ++count;
  }
  return count;
}

}  // namespace qflip

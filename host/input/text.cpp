#include "host/input/text.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>

#include "host/errors.hpp"

namespace qflip {

bool is_digits(std::string_view text) { return !text.empty() && std::ranges::all_of(text, is_digit); }

std::string_view trim(std::string_view text) {
  constexpr std::string_view spaces = " \t\r\n";
  const std::size_t first = text.find_first_not_of(spaces);
  return first == std::string_view::npos ? "" : text.substr(first, text.find_last_not_of(spaces) - first + 1);
}

std::string lowercase(std::string_view text) {
  std::string lower(text);
  std::ranges::transform(lower, lower.begin(),
                         [](char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; });
  return lower;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (std::size_t end = text.find(separator); end != std::string_view::npos; end = text.find(separator)) {
    parts.push_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  parts.push_back(text);
  return parts;
}

std::string quote(std::string_view text) {
  constexpr std::size_t longest = 60;
  std::string shown(text.substr(0, longest));
  std::ranges::replace_if(shown, [](unsigned char c) { return std::iscntrl(c) != 0; }, '?');
  return fmt::format("'{}{}'", shown, text.size() > longest ? "..." : "");
}

std::optional<double> to_number(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  double value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc{} || end != text.end()) return std::nullopt;
  return value;
}

std::string Range::describe() const {
  return fmt::format("{} {} {} {} {}", whole ? "a whole number" : "a number", excludes_low ? "above" : "from", low,
                     excludes_low ? "and up to" : "to", high);
}

void Range::require(std::string_view subject, double value) const {
  if (!contains(value)) throw InputError("{}: expected {}, but got {}", subject, describe(), value);
}

double parse_number(std::string_view option, std::string_view text, Range range) {
  const std::optional<double> value = to_number(trim(text));
  if (!value) throw InputError("{}: expected {}, but got {}", option, range.describe(), quote(text));
  range.require(option, *value);
  return *value;
}

std::vector<double> parse_list(std::string_view option, std::string_view text, Range range) {
  std::vector<double> values;
  for (const std::string_view item : split(text, ',')) {
    const std::vector<std::string_view> parts = split(item, ':');
    if (parts.size() == 1) {
      if (values.size() == most_list_values)
        throw InputError("{}: a list holds at most {} values", option, most_list_values);
      values.push_back(parse_number(option, item, range));
      continue;
    }
    const double step = parts.size() == 3 ? to_number(trim(parts[2])).value_or(0) : 0;
    if (!(step > 0 && std::isfinite(step))) {
      throw InputError("{}: expected first:last:step with a positive step, but got {}", option, quote(item));
    }
    const double first = parse_number(option, parts[0], range);
    const double last = parse_number(option, parts[1], range);
    if (last < first) throw InputError("{}: {} is empty; a range runs upward, first:last:step", option, quote(item));
    const double count = std::floor((last - first) / step + 1e-9) + 1;
    if (count + static_cast<double>(values.size()) > most_list_values) {
      throw InputError("{}: {} gives {:.3g} values; a list holds at most {}", option, quote(item), count,
                       most_list_values);
    }
    for (int i = 0; i < count; ++i) {
      // Through 13 digits, so that 0.05:0.95:0.05 gives the same numbers as typing them.
      values.push_back(parse_number(option, fmt::format("{:.13g}", first + i * step), range));
    }
  }
  return values;
}

}  // namespace qflip

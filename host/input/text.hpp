// Numbers and lists as users type them.
#pragma once

#include <cmath>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "api/field.hpp"
#include "kernels/portable.hpp"

namespace qflip {

inline bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_digits(std::string_view text);

std::string_view trim(std::string_view text);
std::string lowercase(std::string_view text);
std::vector<std::string_view> split(std::string_view text, char separator);

// Quotes the start of a user's text for a message, with control characters replaced.
std::string quote(std::string_view text);

// The whole text must be one number. NaN and infinities are numbers here.
std::optional<double> to_number(std::string_view text);

inline constexpr int most_list_values = 100'000;

double parse_number(std::string_view option, std::string_view text, Range range);

// Comma-separated numbers and first:last:step ranges, in the order given.
std::vector<double> parse_list(std::string_view option, std::string_view text, Range range);

}  // namespace qflip

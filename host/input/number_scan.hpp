// The inner loop of reading a large table.
#pragma once

#include <array>
#include <charconv>

#include "host/input/text.hpp"

namespace qflip {

// Reads the numbers of a text one after another, and rounds each correctly.
class NumberScanner {
 public:
  // Returns where the number ends, or null if none begins at `first`.
  const char* scan(const char* first, const char* end, double& value) {
    const char* stop = last_was_long_ ? nullptr : scan_short(first, end, value);
    if (stop != nullptr) return stop;
    const auto [past, error] = std::from_chars(first, end, value);
    last_was_long_ = past - first > exact_digits;
    return error == std::errc{} ? past : nullptr;
  }

 private:
  static constexpr int exact_digits = 15;

  // Up to 15 digits and their power of ten are both exact as doubles, so one division rounds correctly.
  static const char* scan_short(const char* at, const char* end, double& value) {
    static constexpr std::array<double, exact_digits + 1> tens = {1,   1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                                                  1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
    const bool negative = at != end && *at == '-';
    at += negative ? 1 : 0;
    Uint64 mantissa = 0;
    const auto take_digits = [&] {
      const char* first = at;
      for (; at != end && is_digit(*at); ++at) mantissa = 10 * mantissa + (*at - '0');
      return at - first;
    };
    const Int64 whole_digits = take_digits();
    Int64 decimals = 0;
    if (at != end && *at == '.') {
      ++at;
      decimals = take_digits();
    }
    if (whole_digits == 0 || whole_digits + decimals > exact_digits || (at != end && (*at == 'e' || *at == 'E')))
      return nullptr;
    value = static_cast<double>(static_cast<Int64>(mantissa));
    if (negative || decimals > 0) value = std::copysign(value, negative ? -1.0 : 1.0) / tens[decimals];
    return at;
  }

  bool last_was_long_ = false;  // then so is the next, as a rule, and trying scan_short would waste time
};

}  // namespace qflip

#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>  // fmt::join, since fmt 11

#include <stdexcept>
#include <utility>

namespace qflip {

// A message names a field in backticks, as in "`trials` is too large". A client spells that in its own way.
inline std::string field_name(std::string_view name) { return fmt::format("`{}`", name); }

// The arguments or the input are at fault. The message says what was found and what is accepted.
class InputError : public std::runtime_error {
 public:
  template <class... Arguments>
  explicit InputError(fmt::format_string<Arguments...> format, Arguments&&... arguments)
      : std::runtime_error(fmt::format(format, std::forward<Arguments>(arguments)...)) {}
};

// A stop was requested. With `out`, the folder holds the progress so far.
struct Interrupted : std::runtime_error {
  Interrupted() : std::runtime_error("interrupted") {}
};

}  // namespace qflip

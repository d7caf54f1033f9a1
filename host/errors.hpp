#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>  // fmt::join, since fmt 11

#include <stdexcept>
#include <utility>

namespace qflip {

// The arguments or the input are at fault. The message says what was found and what is accepted.
class InputError : public std::runtime_error {
 public:
  template <class... Arguments>
  explicit InputError(fmt::format_string<Arguments...> format, Arguments&&... arguments)
      : std::runtime_error(fmt::format(format, std::forward<Arguments>(arguments)...)) {}
};

}  // namespace qflip

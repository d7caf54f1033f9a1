// A comparison of a device with a plain float64 reference.
#pragma once

#include <fmt/format.h>

#include <functional>
#include <stdexcept>
#include <string>

#include "kernels/device.hpp"

namespace qflip {

struct Check {
  std::string name;
  std::function<void(Device&)> run;  // throws on a mismatch
};

// Write the condition so that NaN makes it false.
template <class... Arguments>
void verify(bool condition, fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  if (!condition) throw std::runtime_error(fmt::format(format, std::forward<Arguments>(arguments)...));
}

}  // namespace qflip

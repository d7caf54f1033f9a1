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

// Calls check(engine) for every engine that suits the job.
template <class Type, class Job, class Verify>
void verify_each_engine(const std::vector<Type>& engines, const Job& job, Verify check) {
  for (const Type& engine : engines) {
    try {
      if (engine.suits(job)) check(engine);
    } catch (const std::runtime_error& error) {
      throw std::runtime_error(fmt::format("{} engine: {}", engine.name, error.what()));
    }
  }
}

}  // namespace qflip

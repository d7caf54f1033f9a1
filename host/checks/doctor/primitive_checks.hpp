#pragma once

#include "host/checks/doctor/check.hpp"

namespace qflip {

// `thorough` adds the sizes at which back ends change to their methods for large problems.
std::vector<Check> primitive_checks(bool thorough);

}  // namespace qflip

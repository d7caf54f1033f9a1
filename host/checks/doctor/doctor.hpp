#pragma once

#include "host/checks/doctor/fit_checks.hpp"
#include "host/checks/doctor/flip_checks.hpp"
#include "host/checks/doctor/landscape_checks.hpp"
#include "host/checks/doctor/learn_checks.hpp"
#include "host/checks/doctor/primitive_checks.hpp"
#include "host/runs/scheduler.hpp"

namespace qflip {

inline constexpr SelfChecks self_checks = {try_flip_engine, try_fit_engine, try_learn_engine, try_landscape_engine};

// Every primitive and pipeline. `thorough` adds the large cases.
inline std::vector<Check> all_checks(bool thorough) {
  std::vector<Check> checks;
  for (const auto group : {primitive_checks, flip_checks, learn_checks, fit_checks, landscape_checks}) {
    for (Check& check : group(thorough)) checks.push_back(std::move(check));
  }
  return checks;
}

}  // namespace qflip

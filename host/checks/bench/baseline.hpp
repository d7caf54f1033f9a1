// An earlier run of `qflip bench`.
#pragma once

#include <filesystem>

#include "host/checks/bench/timing.hpp"

namespace qflip {

struct BaselineRow {
  std::string workload;
  std::string device;
  std::string hardware;
  Rates rates;
};

// The rows that have a rate. Throws an InputError if the folder holds no such run.
std::vector<BaselineRow> read_baseline(const std::filesystem::path& folder);

}  // namespace qflip

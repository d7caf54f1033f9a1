// The limits that containers and Slurm set through Linux's control groups, of version 1 or 2.
#pragma once

#include <filesystem>

#include "kernels/portable.hpp"

namespace qflip::cpu {

// The bytes that every group around this process can still give, if fewer than `available`. /proc and /sys are in
// `root`.
Int64 memory_within_limits(Int64 available, const std::filesystem::path& root = "/");

// In cores; infinite if there is none.
double processor_quota(const std::filesystem::path& root = "/");

}  // namespace qflip::cpu

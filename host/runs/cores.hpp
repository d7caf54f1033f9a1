// How many threads a process should run.
#pragma once

#include <vector>

namespace qflip {

// The numbers of those that it may run on, ascending.
std::vector<int> allowed_cores();

// A core is split evenly among the processes that are allowed on it, and the `quota`, in cores, among them all.
// `everyone` includes `own`.
int share_of_cores(const std::vector<int>& own, const std::vector<std::vector<int>>& everyone, double quota);

// For a process on its own.
int usable_cores();

}  // namespace qflip

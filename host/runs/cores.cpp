#include "host/runs/cores.hpp"

#include <sched.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "kernels/cpu/control_groups.hpp"

namespace qflip {

std::vector<int> allowed_cores() {
  std::array<cpu_set_t, 8> allowed{};  // Linux counts up to 8,192
  sched_getaffinity(0, sizeof allowed, allowed.data());
  std::vector<int> cores;
  for (int core = 0; core < std::ssize(allowed) * CPU_SETSIZE; ++core) {
    if (CPU_ISSET_S(core, sizeof allowed, allowed.data())) cores.push_back(core);
  }
  return cores;
}

int share_of_cores(const std::vector<int>& own, const std::vector<std::vector<int>>& everyone, double quota) {
  double share = 0;
  for (const int core : own) {
    const auto is_allowed = [&](const std::vector<int>& cores) { return std::ranges::binary_search(cores, core); };
    share += 1 / static_cast<double>(std::max<std::ptrdiff_t>(1, std::ranges::count_if(everyone, is_allowed)));
  }
  // A part of a core is worth a thread where the kernel rations time, and not where another process wants the rest.
  const double rationed = std::ceil(quota / static_cast<double>(everyone.size()));
  return static_cast<int>(std::max(1.0, std::min(std::floor(share + 1e-6), rationed)));
}

int usable_cores() {
  const std::vector<int> cores = allowed_cores();
  return share_of_cores(cores, {cores}, cpu::processor_quota());
}

}  // namespace qflip

#include "kernels/cpu/control_groups.hpp"

#include <algorithm>
#include <cmath>
#include <fstream>
#include <string>
#include <vector>

namespace qflip::cpu {
namespace {

namespace fs = std::filesystem;

// The folders of this process's group and of all those above it. In a container the topmost may be its own.
std::vector<fs::path> groups_of(const std::string& controller, const fs::path& root) {
  std::vector<fs::path> groups;
  std::ifstream membership(root / "proc/self/cgroup");
  // A line is number:controllers:path. Version 2 names no controllers.
  for (std::string number, controllers, path; std::getline(membership, number, ':') &&
                                              std::getline(membership, controllers, ':') &&
                                              std::getline(membership, path);) {
    if (!controllers.empty() && ("," + controllers + ",").find("," + controller + ",") == std::string::npos) continue;
    fs::path group = root / "sys/fs/cgroup" / (controllers.empty() ? "" : controller);
    for (const fs::path& name : fs::path(path)) groups.push_back(group /= name.relative_path());
  }
  return groups;
}

// Cached files count towards a group's limit too, but the kernel drops them when asked for more.
Int64 bytes_held(const fs::path& group) {
  Int64 held = 0;
  std::ifstream report(group / "memory.stat");
  std::string name;
  for (double bytes = 0; report >> name >> bytes;) {
    if (name == "anon" || name == "total_rss") held = static_cast<Int64>(bytes);
  }
  return held;
}

}  // namespace

Int64 memory_within_limits(Int64 available, const fs::path& root) {
  constexpr Int64 unlimited = Int64{1} << 60;  // version 1 writes nearly 2⁶³
  for (const fs::path& group : groups_of("memory", root)) {
    for (const char* name : {"memory.max", "memory.high", "memory.limit_in_bytes"}) {
      if (Int64 limit = 0; std::ifstream(group / name) >> limit && limit < unlimited)
        available = std::min(available, std::max<Int64>(0, limit - bytes_held(group)));
    }
  }
  return available;
}

double processor_quota(const fs::path& root) {
  double cores = INFINITY;
  for (const fs::path& group : groups_of("cpu", root)) {
    double quota = 0;
    double period = 0;
    const bool found =
        std::ifstream(group / "cpu.max") >> quota >> period ||
        (std::ifstream(group / "cpu.cfs_quota_us") >> quota && std::ifstream(group / "cpu.cfs_period_us") >> period);
    if (found && quota > 0) cores = std::min(cores, quota / period);
  }
  return cores;
}

}  // namespace qflip::cpu

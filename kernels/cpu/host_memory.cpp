#include "kernels/cpu/host_memory.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <fstream>
#include <string>

#include "kernels/cpu/control_groups.hpp"

namespace qflip::cpu {

Int64 available_memory() {
  Int64 available = Int64{sysconf(_SC_PHYS_PAGES)} * sysconf(_SC_PAGESIZE);
  std::ifstream report("/proc/meminfo");
  for (std::string word; report >> word;) {
    if (Int64 kibibytes = 0; word == "MemAvailable:" && report >> kibibytes) available = kibibytes * 1024;
  }
  if (rlimit limit{}; getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY) {
    available = std::min(available, static_cast<Int64>(limit.rlim_cur));
  }
  return memory_within_limits(available);
}

}  // namespace qflip::cpu

#include "kernels/cpu/dispatch.hpp"

namespace qflip::cpu {

extern "C" {
Device* qflip_open_baseline();
Device* qflip_open_avx2();
Device* qflip_open_avx512();
}

std::vector<std::unique_ptr<Device>> open_devices() {
  std::vector<std::unique_ptr<Device>> devices;
#ifdef __x86_64__
#ifndef __SANITIZE_ADDRESS__  // a third copy would only lengthen that build
  if (__builtin_cpu_supports("x86-64-v4") != 0) devices.emplace_back(qflip_open_avx512());
#endif
  if (__builtin_cpu_supports("x86-64-v3") != 0) devices.emplace_back(qflip_open_avx2());
#endif
  devices.emplace_back(qflip_open_baseline());
  return devices;
}

}  // namespace qflip::cpu

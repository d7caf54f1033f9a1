// Finds and opens the devices of this machine.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "kernels/device.hpp"

namespace qflip {

struct GpuSurvey {
  int count = 0;
  std::string why_none;
};

GpuSurvey survey_gpus();

// `index` is below survey_gpus().count.
std::unique_ptr<Device> open_gpu(int index);

// With the widest instruction set that the processor has.
std::unique_ptr<Device> open_cpu();

// The general engine comes last.
std::vector<std::string> engine_names(Device& device);

// From now on a job takes that engine if it suits, and the general one if not. Throws an InputError for an unknown
// name.
void force_engine(Device& device, const std::string& name);

struct ChosenDevice {
  std::shared_ptr<Device> device;  // when the last copy goes, it stays open for the process's next run
  std::string id;                  // cpu or cuda:K
  std::string name;                // of the hardware
  std::string reason;              // why `auto` took it; else empty
};

// `request` is auto, cpu, cuda or cuda:K. Only auto settles for the CPU when there is no GPU.
// The ranks of one machine take its GPUs in `turn`.
ChosenDevice choose_device(const std::string& request, int turn = 0);

}  // namespace qflip

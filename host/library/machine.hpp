// A device and its threads, for a program that uses the library.
#pragma once

#include "host/runs/devices.hpp"
#include "host/runs/scheduler.hpp"

namespace qflip {

// It must outlive the experiments that run on it.
class Machine {
 public:
  // `device` is auto, cpu, cuda or cuda:K.
  explicit Machine(const std::string& device = "auto", int threads = usable_cores())
      : device_(choose_device(device)), threads_(larger(threads, 1)) {}

  [[nodiscard]] const std::string& name() const { return device_.name; }
  Executor executor();

 private:
  ChosenDevice device_;
  int threads_;
  Progress silent_;
};

}  // namespace qflip

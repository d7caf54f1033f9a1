// A device and its threads, for the calls that take structs.
#pragma once

#include <memory>
#include <string>

#include "host/runs/cores.hpp"
#include "host/runs/executor.hpp"

namespace qflip {

// It must outlive the experiments that run on it.
class Machine {
 public:
  // `device` is auto, cpu, cuda or cuda:K.
  explicit Machine(const std::string& device = "auto", int threads = usable_cores());

  [[nodiscard]] const std::string& name() const { return name_; }
  Executor executor();

 private:
  std::shared_ptr<Device> device_;
  std::string name_;
  int threads_;
  std::shared_ptr<Progress> silent_;
};

}  // namespace qflip

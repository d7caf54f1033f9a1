#include "host/library/machine.hpp"

#include "host/checks/doctor/doctor.hpp"
#include "host/runs/devices.hpp"

namespace qflip {

Machine::Machine(const std::string& device, int threads)
    : threads_(larger(threads, 1)), silent_(std::make_shared<Progress>()) {
  const ChosenDevice chosen = choose_device(device);
  device_ = chosen.device;
  name_ = chosen.name;
}

Executor Machine::executor() { return {*device_, threads_, *silent_, self_checks}; }

}  // namespace qflip

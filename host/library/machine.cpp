#include "host/library/machine.hpp"

#include "host/checks/doctor/doctor.hpp"

namespace qflip {

Executor Machine::executor() { return {*device_.device, threads_, silent_, self_checks}; }

}  // namespace qflip

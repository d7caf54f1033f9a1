// What a workload would take, for --dry-run.
#pragma once

#include "host/runs/job_size.hpp"
#include "host/runs/workload.hpp"

namespace qflip {

// Times a few short chunks, and scales the tasks' estimated costs by what they show. It takes every rank for this one.
Forecast forecast(Workload& work, const Executor& executor);

}  // namespace qflip

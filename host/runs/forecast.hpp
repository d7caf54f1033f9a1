// What a workload would take, for --dry-run.
#pragma once

#include "host/runs/workload.hpp"

namespace qflip {

struct Forecast {
  double seconds = 0;
  Int64 bytes = 0;  // of the engines that run side by side

  // Of one workload after another.
  Forecast& operator+=(const Forecast& next) { return *this = {seconds + next.seconds, larger(bytes, next.bytes)}; }
};

// Times a few short chunks, and scales the tasks' estimated costs by what they show. It takes every rank for this one.
Forecast forecast(Workload& work, const Executor& executor);

}  // namespace qflip

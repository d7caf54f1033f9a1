// What a job would take, and whether it would end sooner on the CPU than on a GPU.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <string>

#include "kernels/portable.hpp"

namespace qflip {

// Costs are roughly nanoseconds on one core.
struct JobSize {
  double cost = 0;
  double longest_unit = 0;  // of a trial or a learner, which threads cannot share

  // How much longer a GPU takes over one such unit, where its steps must come one after another.
  double gpu_slowdown = 0;
};

struct Forecast {
  double seconds = 0;
  Int64 bytes = 0;  // of the engines that run side by side

  // Of one workload after another.
  Forecast& operator+=(const Forecast& next) { return *this = {seconds + next.seconds, larger(bytes, next.bytes)}; }
};

// Why the CPU should take the job, if it should.
inline std::optional<std::string> reason_for_cpu(JobSize size, int threads) {
  constexpr double seconds_to_open = 0.7;
  constexpr double cores_in_a_gpu = 100;
  const double on_cpu = 1e-9 * std::max(size.cost / threads, size.longest_unit);
  const double on_gpu = 1e-9 * std::max(size.cost / cores_in_a_gpu, size.longest_unit * size.gpu_slowdown);
  if (on_cpu >= seconds_to_open + on_gpu) return std::nullopt;
  if (on_cpu < seconds_to_open) return "a job this small ends before a GPU would have opened";
  return fmt::format("a job of this size takes about {:.2g} s here, and {:.2g} s on a GPU", on_cpu,
                     seconds_to_open + on_gpu);
}

}  // namespace qflip

#include "host/runs/forecast.hpp"

#include <algorithm>
#include <utility>

#include "host/interruption.hpp"

namespace qflip {
namespace {

constexpr int probed_tasks = 4;
constexpr double probe_seconds = 0.15;
constexpr double gpu_speed_guess = 100;  // in cores; it serves only where a batch is too long to try

struct ProbeOver {};

// Seconds for each unit of cost. A long chunk is dropped once it has reported enough.
double probe(Workload& work, Int64 task) {
  const Task& own = work.tasks[task];
  const Worker worker = work.open(task);
  for (Int64 count = own.plan.capacity;; count *= 4) {
    const auto start = Clock::now();
    count = std::min(count, own.units);
    double units = 0;
    try {
      worker({task, 0, count}, [&](double done) {
        throw_if_interrupted();
        units += done;
        if (units > 0 && seconds_since(start) > 10 * probe_seconds) throw ProbeOver{};
      });
    } catch (const ProbeOver&) {
      return seconds_since(start) / units / own.unit_cost;
    }
    const double seconds = seconds_since(start);
    if (seconds > probe_seconds / 3 || count == own.units) return seconds / static_cast<double>(count) / own.unit_cost;
  }
}

}  // namespace

Forecast forecast(Workload& work, const Executor& executor) {
  const double guess = 1e-9 / (executor.device.info().is_gpu ? gpu_speed_guess : 1);
  const double total = work.pending_cost();
  const int workers = work.count_workers(executor);
  Forecast result;
  // Each equal share of the cost takes the rate of the task at its middle or, if that is too long, of the last one
  // tried.
  double rate = guess;
  double passed = 0;
  double longest_unit = 0;
  int shares = 0;
  for (Int64 index = 0; index < std::ssize(work.tasks); ++index) {
    const Task& task = work.tasks[index];
    result.bytes = std::max(result.bytes, workers * task.plan.bytes);
    longest_unit = std::max(longest_unit, task.unit_cost);
    passed += task.unit_cost * static_cast<double>(task.units);
    const int reached = static_cast<int>(std::lround(probed_tasks * passed / total));
    if (reached > shares && guess * task.unit_cost * task.plan.capacity < 2) rate = probe(work, index);
    result.seconds += rate * total * (reached - std::exchange(shares, reached)) / probed_tasks;
  }
  result.seconds = std::max(result.seconds / workers / executor.ranks.count(), rate * longest_unit);
  return result;
}

}  // namespace qflip

// Every benchmark on every device, beside each other and a baseline.
#pragma once

#include "host/checks/bench/baseline.hpp"
#include "host/runs/devices.hpp"
#include "host/runs/table.hpp"

namespace qflip {

struct BenchEntry {
  const Benchmark& benchmark;
  const ChosenDevice& device;
  std::string hardware;  // with the CPU's threads
  std::optional<Rates> baseline;
  std::optional<Rates> rates;  // empty if the answer was wrong
  double ceiling = 0;
  std::string problem;

  [[nodiscard]] bool slower() const { return rates && baseline && is_slower(*rates, *baseline); }
};

// By benchmark, then device; the first device is the CPU. Refers to both lists.
// Throws an InputError if the baseline is from other hardware.
std::vector<BenchEntry> list_entries(const std::vector<Benchmark>& benchmarks, const std::vector<ChosenDevice>& devices,
                                     int threads, const std::vector<BaselineRow>& baseline);

void measure_entries(std::vector<BenchEntry>& entries, const Executor& host, double seconds);

std::vector<Row> bench_rows(const std::vector<BenchEntry>& entries);
std::vector<Row> bench_summary(const std::vector<BenchEntry>& entries);

}  // namespace qflip

#include "host/checks/bench/comparison.hpp"

#include "host/errors.hpp"

namespace qflip {

std::vector<BenchEntry> list_entries(const std::vector<Benchmark>& benchmarks, const std::vector<ChosenDevice>& devices,
                                     int threads, const std::vector<BaselineRow>& baseline) {
  std::vector<BenchEntry> entries;
  for (const Benchmark& benchmark : benchmarks) {
    for (const ChosenDevice& device : devices) {
      const std::string hardware =
          device.id == "cpu" ? fmt::format("{}, threads: {}", device.name, threads) : device.name;
      BenchEntry& entry = entries.emplace_back(BenchEntry{benchmark, device, hardware});
      for (const BaselineRow& row : baseline) {
        if (row.device != device.id) continue;
        if (row.hardware != hardware) {
          throw InputError("`baseline`: its {} was \"{}\", but this one is \"{}\"; make a new baseline", device.id,
                           row.hardware, hardware);
        }
        if (row.workload == benchmark.name) entry.baseline = row.rates;
      }
    }
  }
  if (!baseline.empty() &&
      std::ranges::none_of(entries, [](const BenchEntry& entry) { return entry.baseline.has_value(); }))
    throw InputError("`baseline`: it has none of these workloads");
  return entries;
}

void measure_entries(std::vector<BenchEntry>& entries, const Executor& host, double seconds) {
  // Warming up takes about one round more, and the ceilings about as long as one entry.
  const double round_seconds = seconds / static_cast<double>(entries.size() + 1) / (timed_rounds + 1);
  host.progress.expect(static_cast<double>(entries.size()) * (timed_rounds + 1));
  Progress silent;
  std::vector<std::optional<Stopwatch>> watches(entries.size());
  std::map<std::pair<std::string, Ceiling>, double> ceilings;
  const auto time_round = [&](std::size_t k, int round) {
    BenchEntry& entry = entries[k];
    if (!entry.problem.empty() || (watches[k] && round > watches[k]->rounds())) return;
    const Executor executor{*entry.device.device, host.threads, silent, host.self_checks};
    try {
      if (!watches[k]) {
        double& ceiling = ceilings[{entry.device.id, entry.benchmark.ceiling}];
        if (ceiling == 0) ceiling = measure_ceiling(entry.benchmark.ceiling, executor, round_seconds);
        entry.ceiling = ceiling;
        watches[k].emplace(entry.benchmark, executor, round_seconds);
      } else {
        watches[k]->time_round();
        entry.rates = watches[k]->rates();
      }
    } catch (const std::runtime_error& error) {
      entry.problem = error.what();
      entry.rates.reset();
    }
  };
  // The workloads take turns, so that a spell of noise widens every spread and moves no median.
  for (int round = 0; round <= timed_rounds; ++round) {
    for (std::size_t k = 0; k < entries.size(); ++k) {
      time_round(k, round);
      host.progress.advance(1);
    }
  }
  // A slowdown must show twice.
  for (int round = 0; round < timed_rounds; ++round) {
    for (std::size_t k = 0; k < entries.size(); ++k) {
      if (entries[k].slower()) time_round(k, round + 1);
    }
  }
}

}  // namespace qflip

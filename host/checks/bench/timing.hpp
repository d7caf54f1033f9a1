// Measures rates: of a benchmark, and of a device at its best.
#pragma once

#include "host/checks/bench/benchmarks.hpp"

namespace qflip {

inline constexpr int timed_rounds = 7;
inline constexpr int fewest_rounds = 3;  // for work whose shortest round is long

// Units a second.
struct Rates {
  double median = 0;
  double low = 0;
  double high = 0;
};

class Stopwatch {
 public:
  // Checks the answer, then warms up on ever more work until a round takes about `round_seconds`.
  Stopwatch(const Benchmark& benchmark, const Executor& executor, double round_seconds);

  [[nodiscard]] int rounds() const { return rounds_; }
  void time_round();
  [[nodiscard]] Rates rates() const;  // of the latest rounds

 private:
  std::function<void()> round_;
  double units_ = 0;
  int rounds_;
  std::vector<double> rates_;
};

// Flops or bytes a second, on all of the executor's threads: the best of a few tries.
double measure_ceiling(Ceiling ceiling, const Executor& executor, double seconds);

// Beyond the noise: no round is as fast as the baseline's slowest, and the median has fallen by a tenth.
inline bool is_slower(const Rates& now, const Rates& baseline) {
  return now.high < baseline.low && now.median < 0.9 * baseline.median;
}

}  // namespace qflip

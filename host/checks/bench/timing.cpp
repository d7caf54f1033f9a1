#include "host/checks/bench/timing.hpp"

#include <algorithm>
#include <numeric>

#include "host/interruption.hpp"

namespace qflip {
namespace {

double seconds_of(const std::function<void()>& work) {
  throw_if_interrupted();
  const auto start = Clock::now();
  work();
  return seconds_since(start);
}

}  // namespace

Stopwatch::Stopwatch(const Benchmark& benchmark, const Executor& executor, double round_seconds) {
  benchmark.check.run(executor.device);
  const auto prepare = [&](Int64 pieces) {
    round_ = benchmark.prepare(pieces, executor);
    units_ = static_cast<double>(pieces) * benchmark.per_piece;
  };
  // A GPU takes about as long over thousands of pieces as over one, so work grows there until the rate levels off.
  const bool on_gpu = executor.device.info().is_gpu;
  const Int64 step = on_gpu ? 1 : executor.threads;
  Int64 pieces = on_gpu && benchmark.per_piece > 1 ? 32768 : step;
  double seconds = 0;
  for (double before = 0;; pieces *= 4) {
    prepare(pieces);
    seconds = seconds_of(round_);
    const bool still_gains = on_gpu && (before == 0 || seconds < 3 * before) && seconds < 2 * round_seconds;
    if ((seconds > round_seconds / 8 && !still_gains) || pieces > 100'000'000) break;
    before = seconds;
  }
  const double growth = std::clamp(round_seconds / seconds, 1.0, 8.0);
  prepare(round_up<Int64>(std::llround(static_cast<double>(pieces) * growth), step));
  rounds_ = std::clamp(static_cast<int>(1.5 * timed_rounds * round_seconds / seconds), fewest_rounds, timed_rounds);
}

void Stopwatch::time_round() {
  if (std::ssize(rates_) == rounds_) rates_.erase(rates_.begin());
  rates_.push_back(units_ / seconds_of(round_));
}

Rates Stopwatch::rates() const {
  std::vector<double> sorted = rates_;
  std::ranges::sort(sorted);
  return {sorted[sorted.size() / 2], sorted.front(), sorted.back()};
}

double measure_ceiling(Ceiling ceiling, const Executor& executor, double seconds) {
  constexpr int tries = 5;
  const int threads = executor.device.info().is_gpu ? 1 : executor.threads;
  const Int64 beyond_the_caches = std::min(Int64{1} << 30, usable_memory(executor) / 2) / threads;
  std::vector<Burst> bursts(threads);
  run_threads(
      threads, [&](int k) { bursts[k] = executor.device.primitives().burst(ceiling, beyond_the_caches); }, [] {});
  double best = 0;
  for (int attempt = 0; attempt < tries; ++attempt) {
    std::vector<double> done(threads);
    const auto until = Clock::now() + std::chrono::duration<double>(seconds / tries);
    const auto work = [&](int k) {
      double sum = bursts[k]();
      while (Clock::now() < until) sum += bursts[k]();
      done[k] = sum;
    };
    const double taken = seconds_of([&] { run_threads(threads, work, [] {}); });
    best = std::max(best, std::accumulate(done.begin(), done.end(), 0.0) / taken);
  }
  return best;
}

}  // namespace qflip

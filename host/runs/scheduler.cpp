#include "host/runs/scheduler.hpp"

#include <algorithm>
#include <atomic>
#include <thread>
#include <vector>

#include "host/interruption.hpp"

namespace qflip {

const Ranks& one_process() {
  static const Ranks alone;
  return alone;
}

Int64 usable_memory(const Executor& executor) {
  const int sharers =
      executor.device.info().is_gpu ? executor.ranks.device_sharers() : executor.ranks.place().local_ranks;
  return executor.device.free_memory() / 10 * 9 / sharers;
}

void require_memory(const Executor& executor, Int64 bytes, const std::string& job, const std::string& advice) {
  constexpr Int64 always_there = 1 << 20;  // asking takes longer than a small job
  if (bytes < always_there) return;
  if (const Int64 usable = usable_memory(executor); bytes > usable) {
    throw InputError("{} needs {:.3g} GB of memory, but the {} has {:.3g} GB to spare; {}", job,
                     static_cast<double>(bytes) / 1e9, executor.device.info().is_gpu ? "GPU" : "machine",
                     static_cast<double>(usable) / 1e9, advice);
  }
}

void run_threads(int count, const std::function<void(int)>& body, const std::function<void()>& on_failure) {
  std::exception_ptr failure;
  std::once_flag first_failure;
  const auto guard = [&](const std::function<void()>& action) {
    try {
      action();
    } catch (...) {
      std::call_once(first_failure, [&] {
        failure = std::current_exception();
        on_failure();
      });
    }
  };
  {
    std::vector<std::jthread> threads;
    guard([&] {
      for (int i = 1; i < count; ++i) {
        threads.emplace_back(guard, [&body, i, token = StopScope::token()] {
          const StopScope stop(token);
          body(i);
        });
      }
      body(0);
    });
  }
  if (failure) std::rethrow_exception(failure);
}

void for_each_in_parallel(int threads, Int64 count, const std::function<void(Int64)>& body) {
  std::atomic<Int64> next = 0;
  run_threads(
      static_cast<int>(std::min<Int64>(threads, count)),
      [&](int) {
        for (Int64 index = next++; index < count; index = next++) body(index);
      },
      [&] { next = count; });
}

}  // namespace qflip

// Progress on standard error: a bar on a terminal, an occasional line in a log.
#pragma once

#include <chrono>
#include <mutex>
#include <string>

namespace qflip {

using Clock = std::chrono::steady_clock;

inline double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

std::string describe_time(double seconds);

// Work is in any unit that is roughly proportional to time.
class Progress {
 public:
  explicit Progress(bool shown = false);
  ~Progress() { clear(); }
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

  void expect(double work) { total_ += work; }
  void advance(double work);  // any thread may call this
  void clear();
  void warn(const std::string& text);  // shown even where the bar is not

 private:
  bool shown_;
  bool on_terminal_;
  bool bar_drawn_ = false;
  double total_ = 0;
  double done_ = 0;
  double last_shown_ = 0;
  Clock::time_point start_ = Clock::now();
  std::mutex mutex_;
};

}  // namespace qflip

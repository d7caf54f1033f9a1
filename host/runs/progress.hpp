// A run's progress and notices, on their way to its caller.
#pragma once

#include <chrono>
#include <mutex>
#include <string>

#include "api/control.hpp"

namespace qflip {

using Clock = std::chrono::steady_clock;

inline double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

std::string describe_time(double seconds);

// Work is in any unit that is roughly proportional to time. Any thread may call all but expect().
class Progress {
 public:
  // If `quiet`, only warnings get through.
  explicit Progress(Control control = {}, bool quiet = false) : control_(std::move(control)), quiet_(quiet) {}

  void expect(double work) { total_ += work; }
  void advance(double work);
  void finish();
  void notify(Notice notice, const std::string& text);
  void warn(const std::string& text) { notify(Notice::warning, text + '.'); }

 private:
  Control control_;
  bool quiet_;
  double total_ = 0;
  double done_ = 0;
  Clock::time_point last_report_ = Clock::now();
  std::mutex mutex_;
};

}  // namespace qflip

#include "host/runs/progress.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace qflip {

std::string describe_time(double seconds) {
  if (seconds < 100) return fmt::format("{:.0f} s", std::ceil(seconds));
  if (seconds < 6000) return fmt::format("{:.0f} min", seconds / 60);
  return fmt::format("{:.1f} h", seconds / 3600);
}

void Progress::advance(double work) {
  const std::scoped_lock lock(mutex_);
  done_ += work;
  if (quiet_ || !control_.progress || done_ <= 0 || seconds_since(last_report_) < 0.05) return;
  last_report_ = Clock::now();
  control_.progress(std::min(done_ / total_, 1.0));
}

void Progress::finish() {
  const std::scoped_lock lock(mutex_);
  if (!quiet_ && control_.progress) control_.progress(1);
}

void Progress::notify(Notice notice, const std::string& text) {
  const std::scoped_lock lock(mutex_);
  if (control_.notify && (!quiet_ || notice == Notice::warning)) control_.notify(notice, text);
}

}  // namespace qflip

#include "host/runs/progress.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <iostream>

namespace qflip {

std::string describe_time(double seconds) {
  if (seconds < 100) return fmt::format("{:.0f} s", std::ceil(seconds));
  if (seconds < 6000) return fmt::format("{:.0f} min", seconds / 60);
  return fmt::format("{:.1f} h", seconds / 3600);
}

Progress::Progress(bool shown) : shown_(shown), on_terminal_(isatty(STDERR_FILENO) != 0) {}

void Progress::advance(double work) {
  const std::scoped_lock lock(mutex_);
  done_ += work;
  const double elapsed = seconds_since(start_);
  const double interval = on_terminal_ ? 0.2 : std::clamp(elapsed / 4, 10.0, 600.0);
  if (!shown_ || done_ <= 0 || elapsed - last_shown_ < interval) return;
  last_shown_ = elapsed;
  const double share = std::min(done_ / total_, 1.0);
  const std::string status =
      fmt::format("{:3.0f}%, about {} left", 100 * share, describe_time(elapsed / share - elapsed));
  if (on_terminal_) {
    std::cerr << fmt::format("\r[{:<30}] {}\033[K", std::string(static_cast<std::size_t>(30 * share), '#'), status);
    bar_drawn_ = true;
  } else {
    std::cerr << status << '\n';
  }
}

void Progress::warn(const std::string& text) {
  const std::scoped_lock lock(mutex_);
  clear();
  std::cerr << fmt::format("qflip: {}.\n", text);
}

void Progress::clear() {
  if (bar_drawn_) std::cerr << "\r\033[K";
  bar_drawn_ = false;
}

}  // namespace qflip

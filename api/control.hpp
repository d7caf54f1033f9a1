// How a caller follows a run, and stops it.
#pragma once

#include <cstdint>
#include <functional>
#include <stop_token>
#include <string>

namespace qflip {

enum class Notice : std::uint8_t {
  status,   // such as which device runs the job
  warning,  // these come even with `quiet`
  summary,  // a piece of the result's summary, as soon as it is known
};

// The callbacks may be called from any of the run's threads, but never two at once.
struct Control {
  std::stop_token stop;                             // a request ends the call with Interrupted
  std::function<void(double share_done)> progress;  // at most 20 times a second, and with 1 at the end
  std::function<void(Notice, const std::string&)> notify;
};

}  // namespace qflip

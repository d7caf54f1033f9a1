// What a run shows on the screen. Its progress is a bar on a terminal, and an occasional line in a log.
#pragma once

#include "api/experiments.hpp"
#include "host/runs/progress.hpp"

namespace qflip {

// Turns each `field` of a message into --field.
std::string spell_as_flags(std::string message);

class Console {
 public:
  Console();
  ~Console() { clear_bar(); }
  Console(const Console&) = delete;
  Console& operator=(const Console&) = delete;

  void show_progress(double share);
  void show(Notice notice, const std::string& text);

 private:
  void clear_bar();

  bool on_terminal_;
  bool bar_drawn_ = false;
  double last_shown_ = 0;
  Clock::time_point start_ = Clock::now();
};

}  // namespace qflip

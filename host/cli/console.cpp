#include "host/cli/console.hpp"

#include <unistd.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <iostream>

namespace qflip {

std::string spell_as_flags(std::string message) {
  if (message.find('`') == std::string::npos) return message;
  for (const CommandInfo& command : commands()) {
    for (const Field& field : command.fields) boost::replace_all(message, field_name(field.name), "--" + field.name);
  }
  return message;
}

Console::Console() : on_terminal_(isatty(STDERR_FILENO) != 0) {}

void Console::show_progress(double share) {
  const double elapsed = seconds_since(start_);
  const double interval = on_terminal_ ? 0.2 : std::clamp(elapsed / 4, 10.0, 600.0);
  if (share >= 1 || elapsed - last_shown_ < interval) return;
  last_shown_ = elapsed;
  const std::string status =
      fmt::format("{:3.0f}%, about {} left", 100 * share, describe_time(elapsed / share - elapsed));
  if (on_terminal_) {
    std::cerr << fmt::format("\r[{:<30}] {}\033[K", std::string(static_cast<std::size_t>(30 * share), '#'), status);
    bar_drawn_ = true;
  } else {
    std::cerr << status << '\n';
  }
}

void Console::show(Notice notice, const std::string& text) {
  clear_bar();
  if (notice == Notice::summary) {
    std::cout << spell_as_flags(text) << std::flush;
  } else {
    std::cerr << fmt::format("{}{}\n", notice == Notice::warning ? "qflip: " : "", spell_as_flags(text));
  }
}

void Console::clear_bar() {
  if (std::exchange(bar_drawn_, false)) std::cerr << "\r\033[K";
}

}  // namespace qflip

#include "host/cli/signals.hpp"

#include <atomic>
#include <csignal>

namespace qflip {
namespace {

std::atomic<int> received{0};
std::stop_source stop_source;

// With no callback registered, a request only sets a flag, so a handler may make it.
void interrupt(int signal) {
  received = signal;
  stop_source.request_stop();
}

}  // namespace

std::stop_token catch_signals() {
  struct sigaction action{};
  action.sa_handler = interrupt;
  action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
  for (const int signal : {SIGINT, SIGTERM}) sigaction(signal, &action, nullptr);

  // These may come twice without anyone being impatient: SIGXCPU comes every second. nohup has the first ignored.
  action.sa_handler = [](int) { interrupt(SIGTERM); };
  action.sa_flags = SA_RESTART;
  for (const int signal : {SIGHUP, SIGUSR1, SIGUSR2, SIGXCPU}) {
    struct sigaction inherited{};
    sigaction(signal, nullptr, &inherited);
    if (inherited.sa_handler != SIG_IGN) sigaction(signal, &action, nullptr);
  }

  // Only the write then fails. That stops the run if it was to a table, and not if it was to the screen.
  for (const int signal : {SIGXFSZ, SIGPIPE}) std::signal(signal, SIG_IGN);
  return stop_source.get_token();
}

int signal_received() { return received; }

}  // namespace qflip

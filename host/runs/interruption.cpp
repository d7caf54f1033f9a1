#include "host/runs/interruption.hpp"

#include <atomic>
#include <csignal>

namespace qflip {
namespace {

std::atomic<int> received{0};

}  // namespace

void catch_interruptions() {
  struct sigaction action{};
  action.sa_handler = interrupt;
  action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
  for (const int signal : {SIGINT, SIGTERM}) sigaction(signal, &action, nullptr);
  std::signal(SIGXFSZ, SIG_IGN);  // a limit on file size then fails the write, as a full disk does
}

void interrupt(int signal) { received = signal; }

void throw_if_interrupted() {
  if (received != 0) throw Interrupted(received);
}

}  // namespace qflip

// Turns a call's stop token into an exception at the next safe point, however deep in the work that is.
#pragma once

#include <stop_token>
#include <utility>

#include "host/errors.hpp"

namespace qflip {

// While one exists, its token stops the work of its thread, and of the threads that run_threads starts from there.
class StopScope {
 public:
  explicit StopScope(std::stop_token token) : outer_(std::exchange(innermost, std::move(token))) {}
  ~StopScope() { innermost = outer_; }
  StopScope(const StopScope&) = delete;
  StopScope& operator=(const StopScope&) = delete;

  static const std::stop_token& token() { return innermost; }

 private:
  static inline thread_local std::stop_token innermost;
  std::stop_token outer_;
};

inline void throw_if_interrupted() {
  if (StopScope::token().stop_requested()) throw Interrupted();
}

}  // namespace qflip

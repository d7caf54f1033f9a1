// How a pipeline asks a back end for work and memory. concepts.hpp states what a back end and a team provide.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "kernels/portable.hpp"

namespace qflip {

// A launch calls kernel(team, problem, part) for each problem of a batch and each of its parts, in any order.
struct Grid {
  int problems;
  int width;  // how many threads a team could keep busy
  int parts = 1;
};

// launch_resident calls kernel(team, problem, fast) for each problem. `fast` is on-chip memory for that many doubles,
// or null where the back end has none to give.
struct ResidentGrid {
  int problems;
  int width;
  Int64 fast_doubles;
};

// A long array is cut into spans, a team each, so that even one problem fills a GPU.
inline constexpr int span_length = 8192;

inline Grid grid_of_spans(int problems, int length) {
  return {.problems = problems, .width = smaller(length, span_length), .parts = divide_up(length, span_length)};
}

struct Span {
  int first;
  int length;

  QFLIP_HOST_DEVICE Span(int part, int total)
      : first(part * span_length), length(smaller(span_length, total - first)) {}
};

// Owns a pipeline's arrays. A dry run only adds up their sizes, so the estimate cannot drift from the use.
template <class Backend>
class Memory {
 public:
  explicit Memory(bool dry_run = false) : dry_run_(dry_run) {}

  template <class T>
  T* array(Int64 count) {
    const Int64 size = count * static_cast<Int64>(sizeof(T));
    bytes_ += size;
    if (dry_run_ || count == 0) return nullptr;
    return static_cast<T*>(blocks_.emplace_back(Backend::allocate(static_cast<std::size_t>(size))).get());
  }

  template <class T>
  Rows<T> rows(Int64 problems, Int64 stride) {
    return {array<T>(problems * stride), stride};
  }

  template <class T, class Allocator>
  T* copy_of(Backend& backend, const std::vector<T, Allocator>& values) {
    T* copy = array<T>(std::ssize(values));
    if (copy != nullptr) backend.upload(values.data(), std::ssize(values), copy);
    return copy;
  }

  // For read-only tables that outlive the pipeline. Threads on the host all use the original.
  template <class T, class Allocator>
  const T* share(Backend& backend, const std::vector<T, Allocator>& values) {
    return Backend::reads_host_memory ? values.data() : copy_of(backend, values);
  }

  [[nodiscard]] Int64 bytes() const { return bytes_; }

 private:
  bool dry_run_;
  Int64 bytes_ = 0;
  std::vector<typename Backend::Block> blocks_;
};

template <class Backend, class T>
std::vector<T> to_host(Backend& backend, const T* source, Int64 count) {
  std::vector<T> values(static_cast<std::size_t>(count));
  if (count > 0) backend.download(source, count, values.data());
  return values;
}

// Lends a dead array of doubles to a later stage, as two arrays of 32-bit words.
inline Rows<Uint32> borrow_half(Rows<double> dead, int half) {
  return {reinterpret_cast<Uint32*>(dead.data) + half * dead.stride, 2 * dead.stride};
}

}  // namespace qflip

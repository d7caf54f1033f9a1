// The memory half of a back end, for back ends that run on the host.
#pragma once

#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <new>

#include "kernels/portable.hpp"

namespace qflip::cpu {

// What the machine, and any container around this process, can still give.
Int64 available_memory();

struct HostMemory {
  struct Free {
    void operator()(void* block) const { std::free(block); }
  };
  using Block = std::unique_ptr<void, Free>;

  static constexpr bool reads_host_memory = true;

  // Pages that are never touched cost nothing. Large arrays ask for huge pages, because sorts scatter over them.
  static Block allocate(std::size_t bytes) {
    constexpr std::size_t huge_page = 2 << 20;
    const std::size_t alignment = bytes >= huge_page ? huge_page : 64;
    void* block = nullptr;
    if (posix_memalign(&block, alignment, bytes) != 0) throw std::bad_alloc();
    if (alignment == huge_page) madvise(block, bytes, MADV_HUGEPAGE);
    return Block(block);
  }

  static void make_current() {}
  static Int64 free_memory() { return available_memory(); }

  template <class T>
  static void upload(const T* source, Int64 count, T* target) {
    std::copy_n(source, count, target);
  }

  template <class T>
  static void download(const T* source, Int64 count, T* target) {
    std::copy_n(source, count, target);
  }

  template <class T>
  static void zero(T* target, Int64 count) {
    std::fill_n(target, count, T{});
  }
};

}  // namespace qflip::cpu
